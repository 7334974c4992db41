export { readCompiledLibrary } from "./binary-only.js";
export { readCompiledKernels } from "./compiled-code.js";
export type { Comparison } from "./pairing.js";
export { summarizeVerifyReport, verifyDiagnostics } from "./report.js";
export { runtimeLibrariesOf, tvmRuntimeFilesOf } from "./runtime-libraries.js";
export { isMismatch, verifyLibrary, type VerifyReport } from "./verify.js";
