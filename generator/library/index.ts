export { readCompiledLibrary } from "./closed-library.js";
export type { Comparison } from "./pairing.js";
export { formatVerifyReport, summarizeVerifyReport, verifyDiagnostics } from "./report.js";
export { isMismatch, verifyLibrary, type VerifyReport } from "./verify.js";
