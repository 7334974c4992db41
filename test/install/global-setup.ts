// Packs the packages once, and publishes them to a registry that lives as long as the tests.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../scripts/setup/shell.mjs";
import { npmTool } from "./tools.js";

export default async function setUp({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "ffi-gen-registry-"));
  const packed = join(folder, "tarballs");
  execFileSync("npm", ["run", "--silent", "pack", "--", packed], { cwd: ROOT, stdio: "inherit" });
  const tarballs = readdirSync(packed).map((name) => join(packed, name));

  const { runServer } = createRequire(`${npmTool("verdaccio", "6.1.6")}/`)("verdaccio");
  // It has no uplink: only our scope is fetched from it.
  const server = await runServer({
    self_path: folder,
    storage: join(folder, "storage"),
    packages: { "@ffi-gen/*": { access: "$all", publish: "$all" } },
    max_body_size: "100mb",
    web: { enable: false },
    logs: { type: "stdout", level: "error" },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const registry = `http://${host}/`;
  writeFileSync(
    join(folder, ".npmrc"),
    `@ffi-gen:registry=${registry}\n//${host}/:_authToken=anonymous\n`,
  );
  writeFileSync(join(folder, "package.json"), "{}");
  for (const tarball of tarballs) {
    const args = ["publish", tarball, `--registry=${registry}`, `--@ffi-gen:registry=${registry}`];
    await promisify(execFile)("npm", args, { cwd: folder });
  }
  provide("tarballs", tarballs);
  provide("registry", registry);
  return () => {
    server.closeAllConnections();
    server.close();
    rmSync(folder, { recursive: true, force: true });
  };
}
