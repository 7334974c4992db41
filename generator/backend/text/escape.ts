// All text from users reaches an emitted file through one of these functions.

const LINE_END = /\r\n?|[\n\v\f\u0085\u2028\u2029]/u;
/** What a reader cannot see or an editor would obey: controls, direction marks, half pairs. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufeff]/gu;

function showUnprintable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function printableLines(text: string): string[] {
  return text.split(LINE_END).map((line) => showUnprintable(line.replaceAll("\t", "  ")).trimEnd());
}

export function stringLiteral(text: string): string {
  return showUnprintable(JSON.stringify(text));
}

/** Lines that can neither end a comment nor start a tag or a compiler directive in it. */
export function commentLines(text: string): string[] {
  return printableLines(text).map((line) =>
    line
      .replaceAll("*/", "*\\/")
      .replace(/(?<![\w\\])@(?=\S)/g, "\\@")
      .replace(/^([#@]\s*source)(?=(Mapping)?URL)/, "$1\\"),
  );
}

/** Prose that renders as it was written. Code spans and paragraphs stay; markup and HTML do not. */
export function markdownText(text: string): string {
  const escapeLine = (line: string): string =>
    line
      .trim()
      .replace(/`[^`]+`|[\\`*[\]<>&|~]|(?<!\w)_|_(?![^\W_])|^[#=]|^-(?! )/g, (match) =>
        match.length > 1 ? match : `\\${match}`,
      );
  return printableLines(text).map(escapeLine).join("\n");
}

function backticksBeyond(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function markdownCode(text: string): string {
  const fence = backticksBeyond(text, 1);
  const pad = fence.length > 1 || text === "" ? " " : "";
  return `${fence}${pad}${showUnprintable(text)}${pad}${fence}`;
}

export function markdownBlock(language: string, code: string): string {
  const fence = backticksBeyond(code, 3);
  return [fence + language, ...printableLines(code), fence].join("\n");
}

/** C++ has no escapes in a header name, so some paths cannot be written at all. */
export function cppHeaderName(path: string): string | undefined {
  return /["\p{Cc}]/u.test(path) ? undefined : `"${path}"`;
}

/**
 * An expression as one macro argument, or nothing if it could be more than that: if it leaves its
 * parentheses, or holds a statement, a comment, a literal text or a directive.
 */
export function cppExpression(expression: string): string | undefined {
  const text = expression.trim().replace(/\s+/g, " ");
  let depth = 0;
  for (const character of text) {
    depth += Number(character === "(") - Number(character === ")");
    if (depth < 0) return undefined;
  }
  if (text === "" || depth > 0 || /[;"#\\\p{Cc}]|\/[/*]/u.test(text)) return undefined;
  return text.includes(",") ? `(${text})` : text;
}
