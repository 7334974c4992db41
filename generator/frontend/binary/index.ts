export { readCompiledLibrary } from "./binary-only.js";
export type { Comparison } from "./pairing.js";
export { summarizeVerifyReport, verifyDiagnostics } from "./report.js";
export { isMismatch, verifyLibrary, type VerifyReport } from "./verify.js";
