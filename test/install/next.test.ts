import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../support/folders.js";
import { deploy, shell, starterProject } from "./user.js";

const AXPY = `import { Tensor } from "@ffi-gen/runtime";
  import { axpy } from "../sdk/index.js";
  import * as packaged from "kernels";
  export function compute() {
    const y = Tensor.from(new Float32Array([10, 20]));
    axpy(2, new Float32Array([1, 2]), y);
    packaged.axpy(1, new Float32Array([1, 1]), y);
    return "y=" + y.toTypedArray().join();
  }`;

let cwd = "";

beforeAll(async () => {
  cwd = await starterProject(["next@16.5.3", "react@19.2.0", "react-dom@19.2.0"]);
  await shell(
    cwd,
    `npx --no ffi-gen generate --out package --package kernels --bundle-libraries
     npm add --install-links ./package && rm -r main.ts tsconfig.json`,
  );
  writeFiles(cwd, {
    "next.config.js": `import { withFfiGen } from "@ffi-gen/cli/next";
      export default withFfiGen({ output: "standalone", experimental: { cpus: 1 } });`,
    "app/axpy.js": AXPY,
    "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
    "app/page.js": `import { compute } from "./axpy.js";
      export const dynamic = "force-dynamic";
      export default () => <p>{compute()}</p>;`,
    "app/api/route.js": `import { compute } from "../axpy.js";
      export const GET = () => new Response(compute());`,
  });
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}

test.each(["turbopack", "webpack"])("standalone output of %s runs elsewhere", async (bundler) => {
  await shell(cwd, `rm -rf .next && npx --no -- next build --${bundler}`);
  const target = join(deploy(cwd, ".next/standalone"), ".next/standalone");
  const port = await freePort();
  const server = spawn(process.execPath, [join(target, "server.js")], {
    env: { PORT: `${port}`, HOSTNAME: "127.0.0.1", NEXT_TELEMETRY_DISABLED: "1" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void server.kill());
  for await (const text of server.stdout.iterator({ destroyOnReturn: false })) {
    if (String(text).includes("Ready")) break;
  }
  for (const path of ["/api", "/"]) {
    expect(await (await fetch(`http://127.0.0.1:${port}${path}`)).text()).toContain("y=13,25");
  }
});
