export const LINE_WIDTH = 100;

/** Code that has not been broken into lines yet. */
export type Code = string | Code[] | Group | Anchor;

/** Items that stand on one line if they fit, and otherwise on one line each. */
interface Group {
  items: Code[];
  flat: Punctuation;
  broken: Punctuation;
}

interface Punctuation {
  open: string;
  between: string;
  close: string;
}

/** Text that takes no room on its line, because a later step removes it. */
export interface Anchor {
  anchor: string;
}

function bracketed(open: string, items: Code[], close: string, pad: string, comma: string): Code {
  if (items.length === 0) return open + close;
  return {
    items,
    flat: { open: open + pad, between: `${comma} `, close: pad + close },
    broken: { open: `${open}\n  `, between: `${comma}\n  `, close: `${comma}\n${close}` },
  };
}

export function call(callee: Code, ...items: Code[]): Code {
  return [callee, bracketed("(", items, ")", "", ",")];
}

export function array(items: Code[]): Code {
  return bracketed("[", items, "]", "", ",");
}

export function object(items: Code[]): Code {
  return bracketed("{", items, "}", " ", ",");
}

export function objectType(items: Code[]): Code {
  return bracketed("{", items, "}", " ", ";");
}

/** For the lists that allow no comma after their last item. */
export function enclosed(open: string, items: Code[], close: string): Code {
  return {
    items,
    flat: { open, between: ", ", close },
    broken: { open: `${open}\n  `, between: ",\n  ", close: `\n${close}` },
  };
}

export function generic(name: string, ...items: Code[]): Code {
  return items.length === 0 ? name : enclosed(`${name}<`, items, ">");
}

export function union(items: Code[]): Code {
  if (items.length === 1) return items;
  return {
    items,
    flat: { open: "", between: " | ", close: "" },
    broken: { open: "\n  | ", between: "\n  | ", close: "" },
  };
}

/** `left = right`, which breaks after the `=`. */
export function assignment(left: Code, right: Code): Code {
  return {
    items: [left, right],
    flat: { open: "", between: " = ", close: "" },
    broken: { open: "", between: " =\n  ", close: "" },
  };
}

/** A call whose last argument is `() => result`, which breaks after the arrow. */
export function callWithThunk(callee: string, first: string, result: Code): Code {
  const head = `${callee}(${first}, () =>`;
  return {
    items: [result],
    flat: { open: `${head} `, between: "", close: ")" },
    broken: { open: `${head}\n  `, between: "", close: ",\n)" },
  };
}

/** A function that gives `result`. V8 only skims its body, while it parses an arrow's in full. */
export function skippedFunction(result: Code): Code {
  return ["function () ", bracketed("{", [["return ", result]], "}", " ", ";")];
}

export function flatten(code: Code): string {
  if (typeof code === "string") return code;
  if (Array.isArray(code)) return code.map(flatten).join("");
  if ("anchor" in code) return code.anchor;
  return code.flat.open + code.items.map(flatten).join(code.flat.between) + code.flat.close;
}

function widthOf(code: Code): number {
  if (typeof code === "string") return code.length;
  if (Array.isArray(code)) return code.reduce((sum: number, part) => sum + widthOf(part), 0);
  if ("anchor" in code) return 0;
  const { open, between, close } = code.flat;
  const punctuation = open.length + between.length * (code.items.length - 1) + close.length;
  return punctuation + widthOf(code.items);
}

/** Breaks `code` into lines that fit once they are indented by `depth` levels. */
export function layOut(code: Code, depth: number): string {
  const room = LINE_WIDTH - 2 * depth;
  let text = "";
  let column = 0;

  const write = (piece: string, indent: string): void => {
    const indented = piece.replaceAll("\n", `\n${indent}`);
    const lineEnd = indented.lastIndexOf("\n");
    column = lineEnd < 0 ? column + indented.length : indented.length - lineEnd - 1;
    text += indented;
  };

  /** `rest` is the width of what follows `part` on the same line. */
  const print = (part: Code, indent: string, rest: number): void => {
    const width = widthOf(part);
    if (typeof part === "string" || "anchor" in part || column + width + rest <= room) {
      text += flatten(part);
      column += width;
    } else if (Array.isArray(part)) {
      part.forEach((item, index) => print(item, indent, rest + widthOf(part.slice(index + 1))));
    } else {
      const { open, between, close } = part.broken;
      part.items.forEach((item, index) => {
        write(index === 0 ? open : between, indent);
        print(item, `${indent}  `, close === "" ? rest : 1);
      });
      write(close, indent);
    }
  };

  print(code, "", 0);
  return text;
}

/** Fills lines of at most `room` columns with `pieces`, which are never split. */
export function fill(pieces: string[], room: number, hanging: string): string[] {
  const lines: string[] = [];
  let line: string | undefined;
  for (const piece of pieces) {
    if (line === undefined) line = piece;
    else if (line.length + 1 + piece.length <= room || line.trim() === "") line += ` ${piece}`;
    else {
      lines.push(line);
      line = hanging + piece;
    }
  }
  return [...lines, line ?? ""];
}
