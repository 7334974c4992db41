import { append, differsByOrder, flipped, type Giver, type Passage } from "./reading-order.js";

/** The platform's headers promise to agree with each other, so their text does not matter. */
const PLATFORM_DEFINES = "<defined>";
const PLATFORM_UNDEFINES = "<undefined>";

/** Where each macro of a unit is defined and undefined. */
export class Macros {
  readonly #givers = new Map<string, Giver[]>();
  readonly #bodies = new Map<string, string[]>();

  constructor(passages: Passage[]) {
    const active = new Map<string, Set<string>>();
    for (const passage of passages) {
      const defined = active.get(passage.file) ?? new Set(passage.outline.macros);
      active.set(passage.file, defined);
      for (const [name, all] of passage.stretch.macros) {
        const lines = defined.has(name) ? all : all.filter((line) => !line.startsWith("define"));
        const undefines = lines.at(-1)?.startsWith("undef");
        const temporary = undefines && lines[0]?.startsWith("define");
        if (lines.length === 0 || temporary) continue;
        const platformMeaning = undefines ? PLATFORM_UNDEFINES : PLATFORM_DEFINES;
        append(this.#givers, name, {
          passage,
          meaning: passage.platform ? platformMeaning : lines.join("\n"),
        });
      }
    }
  }

  /** The definitions that make `name` another macro in one order than in the other, if any do. */
  rivals(passage: Passage, name: string): Giver[] | undefined {
    const all = this.#givers.get(name);
    const givers = passage.platform ? all?.filter((giver) => !giver.passage.platform) : all;
    const moved = givers && flipped(passage, givers);
    if (!givers || !moved?.length) return undefined;
    const { scan, start, stretch, outline } = passage;
    if (outline.macros.includes(name) && scan.startsByDefining(name, start, stretch.end))
      return undefined;
    const history = (meanings: string[]) =>
      meanings
        .slice(meanings.lastIndexOf(PLATFORM_UNDEFINES) + 1)
        .filter((meaning, index, kept) => meaning !== kept[index - 1])
        .join("\n");
    return differsByOrder(passage, givers, history) ? moved : undefined;
  }

  /** The identifiers that the macros among `mentions` may expand to. */
  expand(mentions: Set<string>): Set<string> {
    const names = new Set<string>();
    for (const source of [mentions, names]) {
      for (const name of source) {
        if (this.#givers.has(name)) for (const inner of this.#body(name)) names.add(inner);
      }
    }
    return names;
  }

  #body(name: string): string[] {
    let body = this.#bodies.get(name);
    if (!body) {
      const text =
        this.#givers
          .get(name)
          ?.map(({ meaning }) => meaning)
          .join("\n") ?? "";
      const bodies = text.replace(/^define\s+\w+(\([^)]*\))?|"[^"\n]*"/gm, "");
      this.#bodies.set(name, (body = [...new Set(bodies.match(/\b[A-Za-z_]\w*/g))]));
    }
    return body;
  }
}
