// Nothing here or in a scan decides what the code means: that is libclang's work. They only guess
// what is worth precompiling, and list more than all that could make a result or a guess wrong.

export interface HeaderName {
  name: string;
  quoted: boolean;
}

/** A line that starts with `#`, together with its continuations. */
export interface Directive {
  keyword: string;
  /** What follows the keyword, without comments and literals. */
  code: string;
  /** The same as it is written. */
  written: string;
  /** The byte after its last. */
  end: number;
}

const COMMENT_OR_LITERAL = new RegExp(
  [
    /\/\/[^\n\\]*(?:\\\r?[^][^\n\\]*)*/,
    /\/\*[^]*?(?:\*\/|$)/,
    /R"(?<delimiter>[^\s()\\]{0,16})\([^]*?\)\k<delimiter>"/,
    /"[^"\\\n]*(?:\\\r?[^][^"\\\n]*)*"/,
    // After a digit, a quote is a separator.
    /(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.[^'\n]{0,8})'/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const DIRECTIVE = /^(?:\xEF\xBB\xBF)?[ \t]*#[ \t]*(\w+)([^\n\\]*(?:\\\r?[^][^\n\\]*)*)/gm;
const HEADER_NAME = /^\s*(?:<([^>\n]+)>|"([^"\n]+)")/;
const HAS_INCLUDE = /__has_include(?:_next)?\s*\((\s*[<"][^)\n]+)/g;
/** The `X` of `#ifndef X` or `#if !defined(X)`. */
const GUARD_TEST = /^\s*(?:!\s*defined\W+)?(\w+)\W*$/;
const PUSH_OR_POP_MACRO = /^\s*p\w+_macro\W+(\w+)/;

/** Puts spaces for comments and literals, so that all else keeps its offset. */
export function blankNonCode(text: string): { code: string; blanked: number } {
  let blanked = 0;
  const code = text.replace(COMMENT_OR_LITERAL, (match) => {
    blanked += match.length;
    return " ".repeat(match.length);
  });
  return { code, blanked };
}

/** `code` is `text` after `blankNonCode`. */
export function directivesOf(text: string, code: string): Directive[] {
  return [...code.matchAll(DIRECTIVE)].map(({ 0: line, 1: keyword = "", 2: rest = "", index }) => {
    const end = index + line.length;
    return { keyword, code: rest, written: text.slice(end - rest.length, end), end };
  });
}

/** Drops the names of headers, and definitions: what a macro mentions counts where it is used. */
export function withoutDefinesAndIncludes(code: string): string {
  return code.replace(DIRECTIVE, (line, keyword: string, rest: string) =>
    keyword === "define" || HEADER_NAME.test(rest) ? "" : line,
  );
}

/** What it adds to the depth of conditions. */
export function nestingOf({ keyword }: Directive): number {
  if (keyword.startsWith("if")) return 1;
  return keyword === "endif" ? -1 : 0;
}

export function isInclude({ keyword }: Directive): boolean {
  return /^(include|import)/.test(keyword);
}

/** The macro that it defines, undefines, saves or restores. */
export function macroOf({ keyword, code, written }: Directive): string | undefined {
  if (keyword === "pragma") return PUSH_OR_POP_MACRO.exec(written)?.[1];
  return keyword === "define" || keyword === "undef" ? /\w+/.exec(code)?.[0] : undefined;
}

/** Whether one `#ifndef X`, followed by `#define X`, holds all the rest. */
export function isEnclosedByGuard(directives: Directive[], code: string): boolean {
  const [first, second] = directives.filter(({ keyword }) => keyword !== "pragma");
  const guard = second?.keyword === "define" && macroOf(second);
  if (!guard || GUARD_TEST.exec(first?.code ?? "")?.[1] !== guard) return false;
  let depth = 0;
  for (const directive of directives) {
    depth += nestingOf(directive);
    if (directive.keyword === "endif" && depth === 0)
      return code.slice(directive.end).trim() === "";
  }
  return false;
}

/** What `__has_include` asks about. */
export function queriesIn(text: string): HeaderName[] {
  return [...text.matchAll(HAS_INCLUDE)].flatMap(([, operand = ""]) => headerName(operand) ?? []);
}

export function headerName(operand: string): HeaderName | undefined {
  const [, angled, quoted] = HEADER_NAME.exec(operand) ?? [];
  const name = angled ?? quoted;
  return name ? { name: Buffer.from(name, "latin1").toString(), quoted: !angled } : undefined;
}
