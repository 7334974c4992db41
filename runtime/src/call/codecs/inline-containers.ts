// Short containers in a specialised call. Their elements go into the frame, and the addon builds
// them on its way into the callee.
import {
  CELL,
  putCell,
  LONGEST_INLINE_ARRAY,
  reals,
  STACK_LIMIT,
  Tag,
  TOP,
  word,
  words,
} from "../../core/frame.js";
import { type Codec, giveUpIf } from "../codec.js";

const LONGEST_TUPLE = 16;

function putContainer(cell: number, kind: Tag, tag: Tag, first: number, count: number): void {
  putCell(cell, kind, first, count);
  words[cell + 1] = tag;
}

/** Writes int32s, or floats, from the word `first` on. Gives the next free word, or 0 to give up. */
function putNumbers(
  values: unknown,
  cell: number,
  first: number,
  tag: Tag,
  floats: boolean,
): number {
  const top = word(TOP);
  // Reading can run a getter or a proxy's trap, whose calls must build their frames above this one.
  try {
    words[TOP] = first;
    if (!Array.isArray(values)) return 0;
    const count = values.length;
    const end = first + CELL * Math.ceil(count / (floats ? 2 : 4));
    if (count >>> 0 !== count || count > LONGEST_INLINE_ARRAY || end > STACK_LIMIT) return 0;
    words[TOP] = end;
    for (let index = 0; index < count; index++) {
      const value: unknown = values[index];
      if (typeof value !== "number") return 0;
      if (floats) reals[(first >> 1) + index] = value;
      else if ((value | 0) === value) words[first + index] = value;
      else return 0;
    }
    putContainer(cell, floats ? Tag.InlineFloats : Tag.InlineIntegers, tag, first, count);
    return end;
  } finally {
    words[TOP] = top;
  }
}

type Inline = Pick<Codec, "inlineCheck" | "inlineWrite">;

/** For an array of any length. Only one of numbers can be written inline. */
export function inlineArray(tag: Tag, element: Codec): Inline {
  const floats = element.family === "float";
  if (!floats && !element.takesEveryInt32) return {};
  return {
    inlineWrite(value, offset, code) {
      const end = code.growingEnd();
      const put = code.callOf(putNumbers, value, code.at(offset), end, `${tag}`, `${floats}`);
      return giveUpIf(`!(${end} = ${put})`);
    },
  };
}

export function inlineTuple(elements: readonly Codec[]): Inline {
  if (elements.length > LONGEST_TUPLE || elements.some((element) => !element.inlineWrite))
    return {};
  return {
    // The elements are read first, since that can run user code.
    inlineCheck: (value, code) =>
      `const ${value}_fits = ${code.callOf(Array.isArray, value)} && ${value}.length === ${elements.length};` +
      elements
        .map(
          (element, index) =>
            `let ${value}_${index} = ${value}_fits ? ${value}[${index}] : null;` +
            (element.inlineCheck?.(`${value}_${index}`, code) ?? ""),
        )
        .join(";"),
    inlineWrite(value, offset, code) {
      code.buildsValues();
      const first = code.scratch(elements.length);
      const writes = elements.map(
        (element, index) =>
          `{ ${element.inlineWrite?.(`${value}_${index}`, first + CELL * index, code)} }`,
      );
      const operands = [
        code.at(offset),
        `${Tag.InlineContainer}`,
        `${Tag.Array}`,
        code.at(first),
        `${elements.length}`,
      ];
      return giveUpIf(`!${value}_fits`) + writes.join("") + code.callOf(putContainer, ...operands);
    },
  };
}
