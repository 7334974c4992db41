import { builtins } from "../builtins.js";

const lineages = new Map<number, readonly [string, ...string[]]>();

/** The type keys from a live object's own up to `ffi.Object`. */
export function lineageOf(typeIndex: number): readonly [string, ...string[]] {
  let lineage = lineages.get(typeIndex);
  if (!lineage) lineages.set(typeIndex, (lineage = builtins.lineage(typeIndex)));
  return lineage;
}
