// A model that TVM compiled needs TVM's runtime, which no SDK names.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportWithTvm, TVM_ENVIRONMENT } from "../compilers/tvm.js";
import { readFiles, temporaryFolder, temporaryProject } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, runOrThrow } from "../support/processes.js";

const ESBUILD = JSON.stringify(join(PROJECT_ROOT, "node_modules/esbuild/lib/main.js"));
const cwd = temporaryProject({
  "main.js": `import { readFileSync } from "node:fs";
    import { load } from "./model/index.mjs";
    load();
    console.log(readFileSync("/proc/self/maps", "utf8").match(/\\S+libtvm_runtime.so/)[0]);`,
  "bundle.js": `import { build } from ${ESBUILD};
    import { ffiGen } from "@ffi-gen/cli/esbuild";
    const options = { bundle: true, platform: "node", format: "esm", plugins: [ffiGen()] };
    await build({ entryPoints: ["main.js"], outfile: "out/main.mjs", ...options });`,
});
const node = (folder: string, ...args: string[]) =>
  runOrThrow(process.execPath, args, { cwd: folder, env: { FFI_GEN_TVM_FFI_DIR: undefined } });

test("a package, and a bundle of it, carry TVM's runtime and its licence", async () => {
  const library = join(await exportWithTvm(), "model.so");
  const options = "--out model --package model --bundle-libraries --bundle-tvm-ffi".split(" ");
  const generate = [COMMAND, "generate", "--lib", library, ...options];
  await runOrThrow(process.execPath, generate, { cwd, env: TVM_ENVIRONMENT });
  expect(await node(cwd, "main.js")).toBe(`${cwd}/model/native/libtvm_runtime.so\n`);

  await runOrThrow(process.execPath, ["bundle.js"], { cwd });
  const elsewhere = temporaryFolder();
  cpSync(join(cwd, "out"), elsewhere, { recursive: true });
  expect(await node(elsewhere, "main.mjs")).toContain(`${elsewhere}/ffi-gen-native/`);
  expect(Object.keys(readFiles(elsewhere))).toContainEqual(
    expect.stringMatching(/\/tvm\/LICENSE$/),
  );
});
