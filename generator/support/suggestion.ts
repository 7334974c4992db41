import { distance } from "fastest-levenshtein";

/** `Did you mean "x"?` for the known name that `typed` is most likely a typo of, if there is one. */
export function didYouMean(typed: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(typed.length / 3)) + 1;
  for (const name of known) {
    const edits = distance(typed.toLowerCase(), name.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [name, edits];
  }
  return best === undefined ? undefined : `Did you mean ${JSON.stringify(best)}?`;
}
