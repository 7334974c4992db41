import type { AmbiguousName } from "./unit-facts.js";

/** What an ambiguous tensor name should be qualified as: its one candidate that can cross the FFI. */
export function soleCrossing({ spelled, candidates }: AmbiguousName): string | undefined {
  const namesATensor = spelled === "Tensor" || candidates.some(({ isTensor }) => isTensor);
  const [only, second] = candidates.filter(({ crosses }) => crosses);
  return namesATensor && !second ? only?.qualifiedName : undefined;
}
