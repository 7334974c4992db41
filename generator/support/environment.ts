import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** ffi-gen's own package: a checkout, or a folder under `node_modules`. */
export const PACKAGE_ROOT: string = resolve(fileURLToPath(import.meta.url), "../../..");

/** Clang adds their folders to the include path. */
export const INCLUDE_VARIABLES: string[] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"];

/** Every variable that steers a search. */
export const TOOLCHAIN_VARIABLES: string[] = [
  ...["FFI_GEN_LIBCLANG", "FFI_GEN_TVM_FFI_DIR", "CUDA_HOME", "CUDA_PATH", "CUDACXX", "CXX"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "PATH", "LD_LIBRARY_PATH", ...INCLUDE_VARIABLES],
];
