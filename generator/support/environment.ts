import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** ffi-gen's own package: a checkout, or a folder under `node_modules`. */
export const PACKAGE_ROOT: string = resolve(fileURLToPath(import.meta.url), "../../..");

/** Compilers add their folders to the include path. */
export const INCLUDE_VARIABLES: string[] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"];

/** Every variable that steers the search for a tool, or a compiler. */
export const TOOLCHAIN_VARIABLES: string[] = [
  ...["FFI_GEN_LIBCLANG", "FFI_GEN_TVM_FFI_DIR", "CUDA_HOME", "CUDA_PATH", "CUDACXX", "CXX"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PATH", "LD_LIBRARY_PATH", ...INCLUDE_VARIABLES],
  ...["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"],
  ...["LIBRARY_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"],
];

/** Their values, for a cache key. */
export function toolchainEnvironment(): (string | undefined)[] {
  return TOOLCHAIN_VARIABLES.map((name) => process.env[name]);
}
