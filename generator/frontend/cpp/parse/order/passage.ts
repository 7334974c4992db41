import type { FileOutline } from "../../clang/outline.js";
import type { Scan, Stretch } from "../includes/scan.js";

/** A stretch of a file, with its turn in each of two parses. */
export interface Passage {
  file: string;
  scan: Scan;
  stretch: Stretch;
  outline: FileOutline;
  platform: boolean;
  /** Of the source itself, not of a header. */
  own: boolean;
  /** In the parse that put the precompiled headers first. */
  hoistedTurn: number;
  /** In a parse from the source's first line. */
  plainTurn: number;
}

/** One place where a name is given a meaning. Equal `meaning`s are interchangeable. */
export interface Giver {
  passage: Passage;
  meaning: string;
}

/** Whether a giver comes before `passage` in one order and after it in the other. */
export function isFlipped(passage: Passage, { passage: other }: Giver): boolean {
  const beforeWhenHoisted = other.hoistedTurn < passage.hoistedTurn;
  const beforeWhenPlain = other.plainTurn < passage.plainTurn;
  return beforeWhenHoisted !== beforeWhenPlain;
}

export function flipped<T extends Giver>(passage: Passage, givers: T[]): T[] {
  return givers.filter((giver) => isFlipped(passage, giver));
}

/** Whether `summarize` makes anything else of the givers before `passage` in the two orders. */
export function differsByOrder<T extends Giver>(
  passage: Passage,
  givers: T[],
  summarize: (meanings: string[]) => string,
): boolean {
  const [hoisted, plain] = (["hoistedTurn", "plainTurn"] as const).map((turn) =>
    summarize(
      givers
        .filter((giver) => giver.passage[turn] < passage[turn])
        .sort((a, b) => a.passage[turn] - b.passage[turn])
        .map(({ meaning }) => meaning),
    ),
  );
  return hoisted !== plain;
}
