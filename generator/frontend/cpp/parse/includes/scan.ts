import { append } from "../../../../model/collections.js";
import {
  blankNonCode,
  directivesOf,
  headerName,
  isEnclosedByGuard,
  isInclude,
  macroOf,
  nestingOf,
  queriesIn,
  withoutDefinesAndIncludes,
  type HeaderName,
} from "./directives.js";

export interface IncludeLine extends HeaderName {
  /** Under an `#if` other than the include guard. */
  conditional: boolean;
}

/** The text between two `#include` lines. */
export interface Stretch {
  /** Its first byte. */
  start: number;
  /** The byte after its last; the `#include` line that closes it lies within. */
  end: number;
  /** The identifiers that may be looked up or expanded. */
  mentions: Set<string>;
  /** The names that only a macro can change: those after `.` or `->`, and those it defines. */
  members: Set<string>;
  /** For each macro that it defines or undefines, the lines that do so. */
  macros: Map<string, string[]>;
}

export interface Occurrence {
  offset: number;
  /** The `a` of `a::name`. */
  qualifier?: string;
  /** Whether `::` follows. */
  qualifies: boolean;
}

const NAMESPACE_USE = /\bnamespace\s+(?:(\w+)\s*=\s*)?[\w:]*?(\w+)\s*;/g;
const IDENTIFIER = /(\.|->)?\b([A-Za-z_]\w*)/g;

/** How far back a word is looked for. */
const LOOK_BACK_BYTES = 80;

/** A file's includes, macros and identifiers, found without preprocessing it. */
export class Scan {
  readonly includes: IncludeLine[] = [];
  /** What `__has_include` asks about. */
  readonly queries: HeaderName[];
  /** Has an include guard or `#pragma once`. */
  readonly guarded: boolean;
  /** The size without comments. */
  readonly codeBytes: number;
  readonly #bounds: { end: number; macros: Stretch["macros"] }[] = [];
  readonly #code: string;
  #stretches: Stretch[] | undefined;
  #namespaceUses: Set<string> | undefined;

  /** `text` is the file as Latin-1, so that an index is a byte's offset. */
  constructor(text: string) {
    const { code, blanked } = blankNonCode(text);
    const directives = directivesOf(text, code);
    const hasGuard = isEnclosedByGuard(directives, code);
    this.#code = code;
    this.codeBytes = text.length - blanked;
    this.queries = queriesIn(text);
    this.guarded = hasGuard || /^\s*#\s*pragma\s+once/m.test(text);

    let depth = hasGuard ? -1 : 0;
    let macros: Stretch["macros"] = new Map();
    for (const directive of directives) {
      depth += nestingOf(directive);
      const macro = macroOf(directive);
      if (macro) append(macros, macro, `${directive.keyword}${directive.written}`);
      if (!isInclude(directive)) continue;
      const header = headerName(directive.written);
      if (header) this.includes.push({ ...header, conditional: depth > 0 });
      this.#bounds.push({ end: directive.end, macros });
      macros = new Map();
    }
    this.#bounds.push({ end: Infinity, macros });
  }

  get stretches(): Stretch[] {
    this.#stretches ??= this.#bounds.map(({ end, macros }, index) => {
      const start = this.#bounds[index - 1]?.end ?? 0;
      const [mentions, members] = [new Set<string>(), new Set(macros.keys())];
      const words = withoutDefinesAndIncludes(this.#code.slice(start, end));
      for (const [, access, name = ""] of words.matchAll(IDENTIFIER)) {
        (access ? members : mentions).add(name);
      }
      return { start, end, macros, mentions, members };
    });
    return this.#stretches;
  }

  occurrencesOf(identifier: string, { start, end }: Stretch): Occurrence[] {
    const code = this.#code.slice(start, end);
    const pattern = new RegExp(
      `(?<!\\w|\\.|->)${identifier.replace(/\W/g, "\\$&")}\\b(\\s*::)?`,
      "g",
    );
    return [...code.matchAll(pattern)].map(({ index, 1: colons }) => ({
      offset: start + index,
      qualifier: /(\w+)\s*::\s*$/.exec(
        code.slice(Math.max(index - LOOK_BACK_BYTES, 0), index),
      )?.[1],
      qualifies: colons !== undefined,
    }));
  }

  /** Whether the first thing that a stretch does with a macro is to define it. */
  startsByDefining(macro: string, stretch: Stretch): boolean {
    const first = this.occurrencesOf(macro, stretch)[0]?.offset ?? 0;
    return /#\s*define\s+$/.test(this.#code.slice(Math.max(first - LOOK_BACK_BYTES, 0), first));
  }

  /**
   * Whether a using-directive, or else the alias of that name, leads to a namespace whose last
   * name is `target`. Those inside functions count too.
   */
  refersTo(target: string, alias = ""): boolean {
    this.#namespaceUses ??= new Set(
      [...this.#code.matchAll(NAMESPACE_USE)].map(([, name = "", last]) => `${name}=${last}`),
    );
    return this.#namespaceUses.has(`${alias}=${target}`);
  }
}
