import type { DocComment } from "./unit-facts.js";

/** Block commands that become a labelled paragraph of the text. */
const LABELS = new Map(
  Object.entries({
    note: "Note:",
    warning: "Warning:",
    attention: "Attention:",
    remark: "Remark:",
    remarks: "Remarks:",
    see: "See:",
    sa: "See:",
    seealso: "See:",
    throw: "Throws:",
    throws: "Throws:",
    exception: "Throws:",
    pre: "Precondition:",
    post: "Postcondition:",
    since: "Since:",
    example: "Example:",
    brief: "",
    short: "",
    details: "",
    par: "",
  }),
);
/** Paragraphs that say nothing to a caller in another language. `tensor` is read as a contract. */
const DROPPED = new Set(
  "tparam file class struct enum fn def namespace ingroup addtogroup defgroup author copyright cond endcond tensor".split(
    " ",
  ),
);
const RESULT = new Set(["return", "returns", "result", "retval"]);
const FENCE = "```";
const LIST_ITEM = /^\s*(?:[-*+]|\d+\.)\s/;

/** Turns a Doxygen comment, with its markers, into plain text. Unknown commands stay as they are. */
export function parseDocComment(raw: string): DocComment | undefined {
  const body: string[] = [];
  const returns: string[] = [];
  const parameters: { name: string; lines: string[] }[] = [];
  let deprecated: string[] | undefined;
  let target = body;
  let fenced = false;

  for (const line of contentLines(raw)) {
    const [, command = "", rest = ""] = /^\s*[\\@]([a-z]+)\b\s*(.*)$/s.exec(line) ?? [];
    if (["code", "verbatim", "endcode", "endverbatim"].includes(command)) {
      const opens = !command.startsWith("end");
      if (opens !== fenced) body.push(FENCE + (/^\{\.?(\w+)\}/.exec(rest)?.[1] ?? ""));
      [fenced, target] = [opens, body];
    } else if (line.trimStart().startsWith(FENCE)) {
      [fenced, target] = [!fenced, body];
      body.push(line);
    } else if (fenced) {
      body.push(line);
    } else if (line.trim() === "") {
      (target = body).push("");
    } else if (command === "param") {
      const [, names = "", text = ""] =
        /^(?:\[[a-z, ]*\])?\s*(\w+(?:,\s?\w+)*)?[\s:-]*(.*)$/s.exec(rest) ?? [];
      const lines = (target = [plain(text)]);
      parameters.push(...names.split(",").map((name) => ({ name: name.trim(), lines })));
    } else if (RESULT.has(command)) {
      (target = returns).push(plain(rest));
    } else if (command === "deprecated") {
      target = deprecated = [plain(rest)];
    } else if (DROPPED.has(command)) {
      target = [];
    } else if (LABELS.has(command)) {
      (target = body).push("", `${LABELS.get(command)} ${plain(rest)}`.trim());
    } else {
      // Hanging indents only line text up under a command. Paragraphs and list items keep theirs.
      const keepsIndent = target === body && (body.at(-1) === "" || LIST_ITEM.test(line));
      target.push(plain(keepsIndent ? line : line.trimStart()));
    }
  }
  if (fenced) body.push(FENCE);

  const comment = {
    text: paragraphs(body),
    returns: sentence(returns) || undefined,
    deprecated: deprecated && sentence(deprecated),
    parameters: parameters
      .map(({ name, lines }) => ({ name, text: sentence(lines) }))
      .filter(({ name, text }) => name && text),
  };
  return comment.text || comment.returns || deprecated || comment.parameters.length > 0
    ? comment
    : undefined;
}

/** Tidies a doc string, whose text is the author's own and holds no commands. */
export function tidyDocString(text: string): string {
  const [first = "", ...others] = splitLines(text);
  return paragraphs([first.trim(), ...dedent(others)]);
}

function contentLines(raw: string): string[] {
  let inBlock = false;
  const lines = splitLines(raw).map((line) => {
    let text = line;
    if (inBlock) {
      text = text.replace(/^\s*\*(?!\/)/, "");
    } else {
      inBlock = /^\s*\/\*/.test(text);
      text = text.replace(/^\s*(?:\/\*(?:!|\*+(?!\/))?|\/\/+!?)<?/, "");
    }
    if (inBlock && text.endsWith("*/")) {
      inBlock = false;
      let end = text.length - 1;
      while (text[end - 1] === "*") end--;
      text = text.slice(0, end).trimEnd();
    }
    // Rows of stars and the markers of member groups are decoration.
    return /^\s*(?:\*{3,}|[\\@][{}])$/.test(text) ? "" : text;
  });
  return dedent(lines);
}

function splitLines(text: string): string[] {
  return text
    .replaceAll("\uFEFF", "")
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd());
}

function dedent(lines: string[]): string[] {
  const indent = lines
    .filter((line) => line !== "")
    .reduce((least, line) => Math.min(least, line.length - line.trimStart().length), Infinity);
  return lines.map((line) => line.slice(indent));
}

/** Takes out the commands that mark up one word. */
function plain(text: string): string {
  return text
    .replace(/(?<![\w\\])[\\@](?:p|c|ref) +([\w:]+(?:\.\w+)*(?:\(\))?)/g, "`$1`")
    .replace(/(?<![\w\\])[\\@](?:a|b|e|em) +(?=\S)/g, "");
}

function paragraphs(lines: string[]): string {
  return lines
    .filter((line, index) => line !== "" || lines[index - 1] !== "")
    .join("\n")
    .trim();
}

function sentence(lines: string[]): string {
  return lines.join(" ").trim();
}
