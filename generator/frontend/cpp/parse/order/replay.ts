import type { FileOutline, Outline } from "../../clang/outline.js";
import type { Scan } from "../includes/scan.js";
import type { Scanner } from "../includes/scanner.js";
import type { Passage } from "./passage.js";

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

/** One reading of a file. A file without a guard has one for each place that includes it. */
interface Reading {
  passages: Passage[];
  /** Whether it stands inside a declaration when the precompiled headers come first. */
  nested: boolean;
}

type Order = "hoistedTurn" | "plainTurn";

const NEVER = -1;

/** Replays the includes that libclang recorded in both orders, and gives every passage. */
export function compareOrders(
  layers: Parsed[],
  source: Parsed,
  scanner: Scanner,
  isPlatform: (file: string) => boolean,
): Passage[] | Conflict {
  const files = mergeOutlines([...layers, source]);
  const forced = [...layers, source].flatMap(({ outline }) => outline.forced);
  const hoisted = layers.flatMap(
    ({ main }) => files.get(main)?.includes.map(({ file }) => file) ?? [],
  );
  const replay = new Replay(files, source.main, scanner, isPlatform);
  const repeated = hoisted.find((file) => replay.repeats(file));
  if (repeated) return { files: [repeated], reason: "it is read more than once" };

  replay.run([...forced, ...hoisted, source.main], "hoistedTurn");
  replay.run([...forced, source.main], "plainTurn");
  const { passages, conflict } = replay;
  const extra = passages.find((each) => each.hoistedTurn === NEVER || each.plainTurn === NEVER);
  if (extra) return { files: [extra.file], reason: "the source does not include it" };
  return conflict ?? passages;
}

/** Follows a unit's includes as the preprocessor would, and numbers the passages as they come. */
class Replay {
  conflict: Conflict | undefined;
  readonly #readings = new Map<string, Reading>();
  readonly #entered = new Set<string>();
  #order: Order = "hoistedTurn";
  #turn = 0;

  constructor(
    readonly files: Map<string, FileOutline>,
    readonly source: string,
    readonly scanner: Scanner,
    readonly isPlatform: (file: string) => boolean,
  ) {}

  get passages(): Passage[] {
    return [...this.#readings.values()].flatMap(({ passages }) => passages);
  }

  run(roots: string[], order: Order): void {
    this.#entered.clear();
    this.#order = order;
    for (const file of roots) this.#enter(file, undefined, false);
  }

  repeats(file: string): boolean {
    const entries = this.files.get(file)?.entries ?? 0;
    return entries > 1 && !this.isPlatform(file) && !this.scanner.scan(file)?.guarded;
  }

  #enter(file: string, from: Passage | undefined, nested: boolean): void {
    const [again, repeats] = [this.#entered.has(file), this.repeats(file)];
    const outline = this.files.get(file);
    if (!outline || (again && !repeats)) return;
    this.#entered.add(file);
    const scan = this.scanner.scan(file);
    if (!scan) {
      this.conflict ??= { files: [file], reason: "it cannot be scanned" };
      return;
    }
    const key = repeats ? `${file} from ${from?.stretch.start} ${from?.file}` : file;
    const reading = this.#readings.get(key) ?? {
      passages: this.#passagesOf(file, scan, outline),
      nested,
    };
    this.#readings.set(key, reading);
    if (this.#order === "hoistedTurn") reading.nested = nested;
    else if (reading.nested !== nested && !this.isPlatform(file)) {
      this.conflict ??= { files: [file], reason: "it is included inside a declaration" };
    }
    for (const passage of reading.passages) {
      passage[this.#order] = this.#turn++;
      if (again) continue;
      const { start, end } = passage.stretch;
      for (const include of outline.includes) {
        if (include.offset < start || include.offset >= end) continue;
        this.#enter(include.file, passage, nested || include.nested);
      }
    }
  }

  #passagesOf(file: string, scan: Scan, outline: FileOutline): Passage[] {
    const [platform, own] = [this.isPlatform(file), file === this.source];
    return scan.stretches.map((stretch) => ({
      file,
      scan,
      stretch,
      outline,
      platform,
      own,
      hoistedTurn: NEVER,
      plainTurn: NEVER,
    }));
  }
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
