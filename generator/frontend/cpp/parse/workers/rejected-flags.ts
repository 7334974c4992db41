import { type Clang, ParseFailure } from "../../clang/index.js";
import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";

/**
 * libclang says nothing when it rejects a command line. It shows in that an empty file fails too,
 * and the flag to report is one without which it does not. Undefined when the flags are fine.
 */
export function rejectedFlags(clang: Clang, unit: TranslationUnitSpec): string | undefined {
  const accepts = (flags: string[]): boolean => {
    try {
      clang.parse(unit.file, flags, { unsaved: { [unit.file]: "" } }).dispose();
      return true;
    } catch (error) {
      if (error instanceof ParseFailure) return false;
      throw error;
    }
  };
  if (accepts(unit.arguments)) return undefined;
  const flags = withTheirValues(unit.arguments);
  const culprit = flags.findLast((_, index) => accepts(flags.toSpliced(index, 1).flat()));
  return (culprit ?? unit.arguments).join(" ");
}

function withTheirValues(words: string[]): string[][] {
  const flags: string[][] = [];
  for (const word of words) {
    if (word.startsWith("-") || flags.length === 0) flags.push([]);
    flags.at(-1)?.push(word);
  }
  return flags;
}
