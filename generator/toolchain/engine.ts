import { setFlagsFromString } from "node:v8";

/**
 * Makes V8 wait longer before it optimises a function. In a run of a few seconds, optimising takes
 * a sixth of the time and saves less. Only for ffi-gen's own processes, never a caller's.
 */
export function optimiseLater(): void {
  // Later releases of V8 have no such flag, and would print a complaint.
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString("--interrupt-budget=1500000");
}
