import { readFileSync } from "node:fs";
import { join } from "node:path";
import { searchTvmFfi } from "@ffi-gen/runtime/internal";
import { findCuda } from "../../generator/toolchain/cuda.js";
import { PACKAGE_ROOT } from "../../generator/support/environment.js";

export const PROJECT_ROOT = PACKAGE_ROOT;

/** The TVM-FFI under test: the pinned wheel, or whichever `FFI_GEN_TVM_FFI_DIR` names. */
export function tvmFfiRoot(): string {
  const { root, tried } = searchTvmFfi();
  if (!root) throw new Error(`No TVM-FFI; run \`npm run setup\`. Tried:\n${tried.join("\n")}`);
  return root;
}

/** A folder with CUDA's `include/`. */
export function cudaRoot(): string {
  const root = findCuda()?.root;
  if (!root) throw new Error("No CUDA headers; run `npm run setup`.");
  return root;
}

/** Whether the TVM-FFI under test has a feature, which its headers then mention. */
export function tvmFfiMentions(header: string, word: string): boolean {
  return readFileSync(join(tvmFfiRoot(), "include/tvm/ffi", header), "utf8").includes(word);
}
