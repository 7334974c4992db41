import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { run } from "../support/processes.js";

const PLATFORM = `linux-${process.arch}`;
const SEARCH_VARIABLES = [
  "FFI_GEN_TVM_FFI_DIR",
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "PYTHONPATH",
  "HOME",
];

/** A project whose runtime includes a TVM-FFI. Its files are empty, since none is opened. */
function project(files = {}) {
  const cwd = temporaryFolder(files);
  cpSync(join(PROJECT_ROOT, "runtime/dist"), join(cwd, "runtime/dist"), { recursive: true });
  writeFiles(join(cwd, "runtime/prebuilds", PLATFORM), {
    "ffi_gen.node": "",
    "tvm-ffi/lib/libtvm_ffi.so": "",
  });
  return cwd;
}

function evaluate(cwd: string, code: string, env = {}) {
  const unset = Object.fromEntries(SEARCH_VARIABLES.map((name) => [name, undefined]));
  const bare = { ...unset, PATH: "", LD_LIBRARY_PATH: "", FFI_GEN_ADDON: undefined };
  return run(process.execPath, ["-p", code], { cwd, env: { ...bare, ...env } });
}

test.each([
  [".venv/lib/python3.12/site-packages/tvm_ffi", {}],
  ["active/lib/python3.9/site-packages/tvm_ffi", { VIRTUAL_ENV: "active" }],
  ["home/.local/lib/python3.11/site-packages/tvm_ffi", { HOME: "home" }],
  ["target/tvm_ffi", { PYTHONPATH: "absent:target" }],
  ["prefix", { LD_LIBRARY_PATH: "prefix/lib" }],
  [`runtime/prebuilds/${PLATFORM}/tvm-ffi`, {}],
])("the TVM-FFI in %s is chosen", async (folder, env) => {
  const cwd = project({ [`${folder}/lib/libtvm_ffi.so`]: "" });
  const search = 'path.resolve(require("./runtime/dist/internal.js").searchTvmFfi().root)';
  expect((await evaluate(cwd, search, env)).stdout).toBe(`${join(cwd, folder)}\n`);
});

test.each([
  ['Object.defineProperty(process, "platform", { value: "darwin" })', `darwin-${process.arch}`],
  ['Object.defineProperty(process, "arch", { value: "s390x" })', "linux-s390x"],
  ["process.report.getReport = () => ({ header: {} })", `${PLATFORM} without glibc`],
])("an unsupported platform gets one sentence: %s", async (pretend, platform) => {
  const load = `${pretend}; try { require("./runtime/dist/index.js") } catch (error) { error.message }`;
  expect((await evaluate(project(), load)).stdout).toBe(
    `@ffi-gen/runtime runs on Linux with glibc, on x64 and arm64, but this is ${platform}.\n`,
  );
});
