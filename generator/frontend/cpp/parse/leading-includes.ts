// Sources that start with the same `#include` lines can share them as one precompiled header.
// Nothing moves: the header is those very lines, and each source goes on from where they end.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { append } from "../../../model/collections.js";
import { attempt } from "../../../support/attempt.js";
import { digest } from "../../../support/digest.js";
import { blank } from "../../../toolchain/directives.js";
import type { TranslationUnitSpec } from "../../../toolchain/plan.js";

/** What several sources start with. Their flags' `-include` files come before these lines. */
export interface Prefix {
  /** Equal for sources whose flags and lines mean the same. */
  id: string;
  /** The `<a.h>` or `"a.h"` of each line, as Latin-1. */
  operands: string[];
}

/** White space and comments, and then an `#include` line. Anything unusual ends the run. */
const NEXT_INCLUDE =
  /((?:^\xEF\xBB\xBF)?(?:\s|\/\/[^\r\n\\]*\r?\n|\/\*(?:(?!\*[/\\])[^])*\*\/)*#)([ \t]*include[ \t]*(<[^>\r\n\\]+>|"[^"\r\n\\]+"))(?=[ \t]*(?:\/\/[^\r\n\\]*)?\r?\n)/gy;
/** The run is looked for only here, which bounds the pattern's work. */
const HEAD_BYTES = 1 << 16;

/**
 * Gives a prefix to each source that shares one. It depends on all the sources and not only on
 * those that changed, so that a later run finds its precompiled header in the cache.
 */
export function choosePrefixes(units: TranslationUnitSpec[]): Map<TranslationUnitSpec, Prefix> {
  const candidates = units.map((unit) => ({ unit, prefixes: prefixesOf(unit) }));
  const groups = new Map<string, typeof candidates>();
  for (const candidate of candidates) {
    const [shortest] = candidate.prefixes;
    if (shortest) append(groups, shortest.id, candidate);
  }
  const chosen = new Map<TranslationUnitSpec, Prefix>();
  for (const group of groups.values()) {
    const users = new Map<string, number>();
    for (const { id } of group.flatMap(({ prefixes }) => prefixes)) {
      users.set(id, (users.get(id) ?? 0) + 1);
    }
    // Each header is built from nothing, so a longer one needs enough users to repay that.
    const enough = Math.min(group.length, 2 * Math.sqrt(group.length));
    for (const { unit, prefixes } of group) {
      const longest = prefixes.findLast(({ id }) => (users.get(id) ?? 0) >= enough);
      if (longest) chosen.set(unit, longest);
    }
  }
  return chosen;
}

/** The source without the prefix's lines, with all else in place. Undefined if it starts otherwise. */
export function withoutPrefix(text: string, { operands }: Prefix): string | undefined {
  const lines = leadingLines(text).slice(0, operands.length);
  if (operands.some((operand, index) => lines[index]?.[3] !== operand)) return undefined;
  // The `#` stays, as it keeps a comment above it from documenting the first declaration.
  const head = lines.map(([, lead = "", directive = ""]) => lead + blank(directive)).join("");
  return head + text.slice(head.length);
}

/** From the shortest to the longest. */
function prefixesOf(unit: TranslationUnitSpec): Prefix[] {
  // A named header is meant to hold all that is worth sharing.
  const text = unit.namesPrecompiledHeader ? "" : attempt(() => readFileSync(unit.file, "latin1"));
  const all = leadingLines(text ?? "").map(([, , , operand = ""]) => operand);
  const prefixes = Array.from({ length: all.length + 1 }, (_, length) => {
    const operands = all.slice(0, length);
    const folder = operands.some((operand) => operand.startsWith('"')) && dirname(unit.file);
    return { id: digest(unit.arguments, unit.preprocessor, operands, folder), operands };
  });
  // CUDA's prelude is worth precompiling even with no line in common.
  return prefixes.slice(unit.namesPrecompiledHeader || unit.language === "cuda" ? 0 : 1);
}

function leadingLines(text: string): RegExpMatchArray[] {
  return [...text.slice(0, HEAD_BYTES).matchAll(NEXT_INCLUDE)];
}
