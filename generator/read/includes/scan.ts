// Nothing here decides what the code means: that is libclang's work. A scan only guesses what is
// worth precompiling, and lists more than all that could make a cached result or a guess wrong.

export interface HeaderName {
  name: string;
  quoted: boolean;
}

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

const COMMENT_OR_LITERAL =
  /\/\/[^\n\\]*(?:\\\r?[^][^\n\\]*)*|\/\*[^]*?(?:\*\/|$)|R"([^\s()\\]{0,16})\([^]*?\)\1"|"[^"\\\n]*(?:\\\r?[^][^"\\\n]*)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.[^'\n]{0,8})'/g;
const DIRECTIVE = /^(?:\xEF\xBB\xBF)?[ \t]*#[ \t]*(\w+)([^\n\\]*(?:\\\r?[^][^\n\\]*)*)/gm;
const HEADER_NAME = /^\s*(?:<([^>\n]+)>|"([^"\n]+)")/;
const HAS_INCLUDE = /__has_include(?:_next)?\s*\((\s*[<"][^)\n]+)/g;
const NAMESPACE_USE = /\bnamespace\s+(?:(\w+)\s*=\s*)?[\w:]*?(\w+)\s*;/g;
const IDENTIFIER = /(\.|->)?\b([A-Za-z_]\w*)/g;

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
    let blanked = 0;
    this.#code = text.replace(COMMENT_OR_LITERAL, (match) => {
      blanked += match.length;
      return " ".repeat(match.length);
    });
    this.codeBytes = text.length - blanked;
    this.queries = [...text.matchAll(HAS_INCLUDE)].flatMap(
      ([, rest = ""]) => headerName(rest) ?? [],
    );

    const directives = [...this.#code.matchAll(DIRECTIVE)];
    const hasGuard = isEnclosedByGuard(directives, this.#code);
    this.guarded = hasGuard || /^\s*#\s*pragma\s+once/m.test(text);

    let depth = hasGuard ? -1 : 0;
    let macros: Stretch["macros"] = new Map();
    for (const { 0: line, 1: keyword = "", 2: rest = "", index } of directives) {
      const end = index + line.length;
      const written = text.slice(end - rest.length, end);
      if (keyword.startsWith("if")) depth++;
      else if (keyword === "endif") depth--;
      else if (/^(include|import)/.test(keyword)) {
        const header = headerName(written);
        if (header) this.includes.push({ ...header, conditional: depth > 0 });
        this.#bounds.push({ end, macros });
        macros = new Map();
      } else {
        const pattern = /^(define|undef)$/.test(keyword) ? /(\w+)/ : /^\s*p\w+_macro\W+(\w+)/;
        const name = pattern.exec(keyword === "pragma" ? written : rest)?.[1];
        if (name) macros.set(name, [...(macros.get(name) ?? []), `${keyword}${written}`]);
      }
    }
    this.#bounds.push({ end: Infinity, macros });
  }

  get stretches(): Stretch[] {
    this.#stretches ??= this.#bounds.map(({ end, macros }, index) => {
      const start = this.#bounds[index - 1]?.end ?? 0;
      const [mentions, members] = [new Set<string>(), new Set(macros.keys())];
      const code = this.#code.slice(start, end);
      // What a macro's body mentions counts where the macro is used.
      const words = code.replace(DIRECTIVE, (line, keyword: string, rest: string) =>
        keyword === "define" || HEADER_NAME.test(rest) ? "" : line,
      );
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
      qualifier: /(\w+)\s*::\s*$/.exec(code.slice(Math.max(index - 80, 0), index))?.[1],
      qualifies: colons !== undefined,
    }));
  }

  /** Whether the first thing that a stretch does with a macro is to define it. */
  startsByDefining(macro: string, stretch: Stretch): boolean {
    const first = this.occurrencesOf(macro, stretch)[0]?.offset ?? 0;
    return /#\s*define\s+$/.test(this.#code.slice(Math.max(first - 80, 0), first));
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

/** Whether one `#ifndef X`, followed by `#define X`, holds all the rest. */
function isEnclosedByGuard(directives: RegExpExecArray[], code: string): boolean {
  const [first, second] = directives.filter(([, keyword]) => keyword !== "pragma");
  const guard = second?.[1] === "define" && /\w+/.exec(second[2] ?? "")?.[0];
  if (!guard || /^\s*(!\s*defined\W+)?(\w+)\W*$/.exec(first?.[2] ?? "")?.[2] !== guard)
    return false;
  let depth = 0;
  const closing = directives.find(([, keyword = ""]) => {
    if (keyword.startsWith("if")) depth++;
    return keyword === "endif" && --depth === 0;
  });
  return closing !== undefined && code.slice(closing.index + closing[0].length).trim() === "";
}

function headerName(text: string): HeaderName | undefined {
  const [, angled, quoted] = HEADER_NAME.exec(text) ?? [];
  const name = angled ?? quoted;
  return name ? { name: Buffer.from(name, "latin1").toString(), quoted: !angled } : undefined;
}
