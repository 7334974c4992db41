import type { FileOutline, Outline } from "../clang/outline.js";
import type { Scan, Scanner, Stretch } from "./scan.js";

/** A stretch of a file, with its turn in each of two parses. */
export interface Passage {
  file: string;
  scan: Scan;
  stretch: Stretch;
  outline: FileOutline;
  /** Its first byte. */
  start: number;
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

/** Those of `givers` that come before `passage` in one order and after it in the other. */
export function flipped<T extends Giver>(passage: Passage, givers: T[]): T[] {
  return givers.filter(
    ({ passage: other }) =>
      other.hoistedTurn < passage.hoistedTurn !== other.plainTurn < passage.plainTurn,
  );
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

export function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** Why a precompiled header may not stand in for a source's own includes. */
export interface Conflict {
  /** The files involved: a layer that holds none of them may still do. */
  files: string[];
  reason: string;
}

/** The outline of a precompiled header or of a source, with the name of its main file. */
export interface Parsed {
  main: string;
  outline: Outline;
}

/** Replays the includes that libclang recorded in both orders, and gives every passage. */
export function compareOrders(
  layers: Parsed[],
  source: Parsed,
  scanner: Scanner,
  isPlatform: (file: string) => boolean,
): Passage[] | Conflict {
  const files = mergeOutlines([...layers, source]);
  const forced = [...layers, source].flatMap(({ outline }) => outline.forced);
  const roots = layers.flatMap(
    ({ main }) => files.get(main)?.includes.map(({ file }) => file) ?? [],
  );
  const repeats = (file: string) =>
    !isPlatform(file) && (files.get(file)?.entries ?? 0) > 1 && !scanner.scan(file)?.guarded;
  const repeated = roots.find(repeats);
  if (repeated) return { files: [repeated], reason: "it is read more than once" };

  const passages = new Map<string, Passage>();
  const nestedWhenHoisted = new Map<string, boolean>();
  let conflict: Conflict | undefined;

  const replay = (starts: string[], order: "hoistedTurn" | "plainTurn"): void => {
    const entered = new Set<string>();
    let turn = 0;
    const enter = (file: string, from: string, nested: boolean): void => {
      const again = entered.has(file);
      const outline = files.get(file);
      if (!outline || (again && !repeats(file))) return;
      entered.add(file);
      const platform = isPlatform(file);
      const reading = repeats(file) ? `${file} from ${from}` : file;
      if (order === "hoistedTurn") nestedWhenHoisted.set(reading, nested);
      else if (!platform && nestedWhenHoisted.get(reading) !== nested) {
        conflict ??= { files: [file], reason: "it is included inside a declaration" };
      }
      const scan = scanner.scan(file);
      if (!scan) return void (conflict ??= { files: [file], reason: "it cannot be scanned" });
      let start = 0;
      for (const stretch of scan.stretches) {
        const key = `${start} ${reading}`;
        const passage = passages.get(key) ?? {
          file,
          scan,
          stretch,
          outline,
          start,
          platform,
          own: file === source.main,
          hoistedTurn: -1,
          plainTurn: -1,
        };
        passages.set(key, passage);
        passage[order] = turn++;
        for (const include of again ? [] : outline.includes) {
          if (include.offset < start || include.offset >= stretch.end) continue;
          enter(include.file, `${start} ${file}`, nested || include.nested);
        }
        start = stretch.end;
      }
    };
    for (const file of starts) enter(file, "", false);
  };
  replay([...forced, ...roots, source.main], "hoistedTurn");
  replay([...forced, source.main], "plainTurn");

  const all = [...passages.values()];
  const extra = all.find(({ hoistedTurn, plainTurn }) => hoistedTurn < 0 || plainTurn < 0);
  if (extra) return { files: [extra.file], reason: "the source does not include it" };
  return conflict ?? all;
}

function mergeOutlines(parts: Parsed[]): Map<string, FileOutline> {
  const merged = new Map<string, FileOutline>();
  for (const { outline } of parts) {
    for (const [file, next] of Object.entries(outline.files)) {
      const earlier = merged.get(file);
      merged.set(
        file,
        earlier
          ? {
              entries: earlier.entries + next.entries,
              includes: [...earlier.includes, ...next.includes],
              names: [...earlier.names, ...next.names],
              usingDirectives: [...earlier.usingDirectives, ...next.usingDirectives],
              macros: [...earlier.macros, ...next.macros],
              scopes: [...earlier.scopes, ...next.scopes],
            }
          : next,
      );
    }
  }
  return merged;
}
