export { loadCompileCommands } from "./compile-commands.js";
export { findCuda, findNvcc, type Cuda } from "./cuda.js";
export { findLibclang, type Libclang } from "./libclang.js";
export { PACKAGE_ROOT } from "../support/environment.js";
export type { Search } from "./places.js";
export { planReading, type CompileOptions, type Plan, type TranslationUnitSpec } from "./plan.js";
export { findClangFormat, findHostCompiler } from "./programs.js";
export { reportToolchain, type ToolchainReport } from "./report.js";
export { findTvmFfi, type TvmFfi } from "./tvm-ffi.js";
