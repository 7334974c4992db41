import { append } from "../../../../model/collections.js";
import { differsByOrder, flipped, type Giver, type Passage } from "./passage.js";

/** The platform's headers promise to agree with each other, so their text does not matter. */
const PLATFORM_DEFINES = "<defined>";
const UNDEFINES = "<undefined>";

/** Where each macro of a unit is defined and undefined. */
export class Macros {
  readonly #givers = new Map<string, Giver[]>();
  /** The same, less the platform's. */
  readonly #projectGivers = new Map<string, Giver[]>();
  readonly #lines = new Map<string, string[]>();
  readonly #bodies = new Map<string, string[]>();

  constructor(passages: Passage[], predefined: Set<string>) {
    const active = new Map<string, Set<string>>();
    const existing = new Set(predefined);
    for (const { file, outline } of passages) {
      if (active.has(file)) continue;
      active.set(file, new Set(outline.macros));
      for (const name of outline.macros) existing.add(name);
    }
    for (const passage of passages) {
      for (const [name, all] of passage.stretch.macros) {
        const lines = active.get(passage.file)?.has(name)
          ? all
          : all.filter((line) => !line.startsWith("define"));
        // Undefining or saving a macro that never exists does nothing.
        if (lines.length === 0 || !existing.has(name)) continue;
        const giver = { passage, meaning: meaningOf(lines, passage, predefined.has(name)) };
        append(this.#givers, name, giver);
        if (passage.platform) continue;
        append(this.#projectGivers, name, giver);
        for (const line of lines) append(this.#lines, name, line);
      }
    }
  }

  /** The definitions that make `name` another macro in one order than in the other, if any do. */
  rivals(passage: Passage, name: string): Giver[] | undefined {
    const givers = (passage.platform ? this.#projectGivers : this.#givers).get(name);
    if (!givers) return undefined;
    // Definitions that changed places with each other matter as much as one that passed us.
    const moved = givers.some(({ meaning }) => meaning !== givers[0]?.meaning)
      ? givers
      : flipped(passage, givers);
    if (moved.length === 0) return undefined;
    const history = (meanings: string[]) =>
      meanings
        .slice(meanings.lastIndexOf(UNDEFINES) + 1)
        .filter((meaning, index, kept) => meaning !== kept[index - 1])
        .join("\n");
    if (!differsByOrder(passage, givers, history)) return undefined;
    const { scan, stretch, outline } = passage;
    const redefined = outline.macros.includes(name) && scan.startsByDefining(name, stretch);
    return redefined ? undefined : moved;
  }

  /** The identifiers that the macros among `mentions` may expand to. */
  expand(mentions: Set<string>): Set<string> {
    const names = new Set<string>();
    for (const source of [mentions, names]) {
      for (const name of source) {
        if (this.#lines.has(name)) for (const inner of this.#body(name)) names.add(inner);
      }
    }
    return names;
  }

  #body(name: string): string[] {
    let body = this.#bodies.get(name);
    if (!body) {
      const text = this.#lines.get(name)?.join("\n") ?? "";
      const bodies = text.replace(/^\w+\s+\w+(\([^)]*\))?|"[^"\n]*"/gm, "");
      this.#bodies.set(name, (body = [...new Set(bodies.match(/\b[A-Za-z_]\w*/g))]));
    }
    return body;
  }
}

function meaningOf(lines: string[], { platform }: Passage, predefined: boolean): string {
  const undefines = lines.at(-1)?.startsWith("undef");
  if (platform) return undefines ? UNDEFINES : PLATFORM_DEFINES;
  // For a predefined macro, being undefined is not the same as being left alone.
  return undefines && !predefined ? UNDEFINES : lines.join("\n");
}
