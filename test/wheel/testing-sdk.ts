import { join } from "node:path";
import { listGlobalFunctions, Module } from "@ffi-gen/runtime";
import { listTypeKeys } from "@ffi-gen/runtime/internal";
import { temporaryProject } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";
import { COMMAND, runOrThrow } from "../support/processes.js";

/**
 * Generates and imports the SDK of the wheel's testing.cc. What the library registers is read from
 * the library, so that one list of cases serves every TVM-FFI release.
 */
export async function importTestingSdk() {
  const source = join(tvmFfiRoot(), "src/ffi/testing/testing.cc");
  const library = join(tvmFfiRoot(), "lib/libtvm_ffi_testing.so");
  const cwd = temporaryProject();
  const args = ["generate", source, "--lib", library, "--out", "sdk"];
  await runOrThrow(process.execPath, [COMMAND, ...args], { cwd });
  const sdk = await import(join(cwd, "sdk/index.ts"));
  Module.load(library);
  const inTesting = (names: string[]) =>
    names.flatMap((name) => /^testing\.(.+)/.exec(name)?.[1] ?? []).sort();
  return { sdk, functions: inTesting(listGlobalFunctions()), classes: inTesting(listTypeKeys()) };
}
