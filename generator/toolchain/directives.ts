// Finds a file's preprocessor directives without running them. Text is Latin-1 throughout, so that
// an index is a byte's offset.

/** A line that starts with `#`, together with its continuations. */
export interface Directive {
  keyword: string;
  /** What follows the keyword, after `blankNonCode`. */
  operand: string;
  /** The offset of the keyword. */
  start: number;
  /** The offset after the directive's last byte. */
  end: number;
}

const COMMENT_OR_LITERAL = new RegExp(
  [
    /\/\/[^\n\\]*(?:\\\r?[^][^\n\\]*)*/,
    /\/\*[^]*?(?:\*\/|$)/,
    /R"(?<delimiter>[^\s()\\]{0,16})\([^]*?\)\k<delimiter>"/,
    /"[^"\\\n]*(?:\\\r?[^][^"\\\n]*)*"/,
    // Inside a number, a quote separates digits.
    /(?<!\b(?:\d[\w']*))'(?:[^'\\\n]|\\.[^'\n]{0,8})'/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const DIRECTIVE = /^((?:\xEF\xBB\xBF)?[ \t\f\v]*#[ \t]*)(\w*)([^\n\\]*(?:\\\r?[^][^\n\\]*)*)/gm;

/** Puts spaces for comments, and a `@` and spaces for literals, so that all else keeps its offset. */
export function blankNonCode(text: string): string {
  return text.replace(COMMENT_OR_LITERAL, (match) =>
    (match.startsWith("/") ? "" : "@").padEnd(match.length),
  );
}

/** `code` is a file after `blankNonCode`. */
export function directivesOf(code: string): Directive[] {
  return [...code.matchAll(DIRECTIVE)].map(
    ({ 0: line, 1: lead = "", 2: keyword = "", 3: operand = "", index }) => ({
      keyword,
      operand,
      start: index + lead.length,
      end: index + line.length,
    }),
  );
}

/** Such as the apostrophe of prose under `#if 0`. `code` is a file after `blankNonCode`. */
export function hasUnclosedQuote(code: string): boolean {
  const quote = /"|'(?<!\b\d[\w']*')/;
  return quote.test(code) && quote.test(code.replace(DIRECTIVE, ""));
}

export function isInclude({ keyword }: Directive): boolean {
  return keyword === "include" || keyword === "include_next" || keyword === "import";
}

/** Spaces in place of all but the line ends. */
export function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

export function fromLatin1(text: string): string {
  return Buffer.from(text, "latin1").toString();
}
