import { types } from "node:util";
import { type Codec, hasTag, refuseCell } from "../call/codec.js";
import { describeValue, refuse, refuseValue } from "../errors.js";
import {
  bytes as frameBytes,
  FRAME_ADDRESS,
  putCell,
  RESULT,
  Tag,
  tagAt,
  word,
  words,
} from "../frame.js";
import { native } from "../native.js";
import { isDetached } from "../tensor/buffers.js";

const SMALL_LENGTH = 7;
const SCRATCH_CELLS = 4;
const SCRATCH_LENGTH = 16 * SCRATCH_CELLS - 1;

/** Copies text into the frame, unless it has a NUL or a character beyond ASCII. */
function putAscii(text: string, start: number): boolean {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 0 || code > 0x7f) return false;
    frameBytes[start + index] = code;
  }
  frameBytes[start + text.length] = 0;
  return true;
}

function putSmall(text: string, cell: number): boolean {
  if (text.length > SMALL_LENGTH) return false;
  putCell(cell, Tag.SmallString, 0, 0);
  words[cell + 1] = text.length;
  return putAscii(text, 4 * (cell + 2));
}

/** Points a cell at text in the frame itself, which lasts for one blocking call. */
function putInScratch(text: string, cell: number, scratch: number): boolean {
  if (text.length > SCRATCH_LENGTH || !putAscii(text, 4 * scratch)) return false;
  const low = (word(FRAME_ADDRESS) >>> 0) + 4 * scratch;
  putCell(cell, Tag.RawString, low | 0, word(FRAME_ADDRESS + 1) + (low > 0xffffffff ? 1 : 0));
  return true;
}

function readSmall(cell: number): string {
  const [low, high] = [word(cell + 2), word(cell + 3)];
  if ((low | high) & 0x80808080) return native.getString(cell, false);
  let text = "";
  for (let at = 4 * (cell + 2), end = at + word(cell + 1); at < end; at++) {
    text += String.fromCharCode(frameBytes[at] as number);
  }
  return text;
}

function stringCodec(raw: boolean): Codec {
  return {
    name: "a string",
    family: "string",
    write(value, cell) {
      if (typeof value !== "string") refuseValue(this.name, value);
      if (!raw && putSmall(value, cell)) return;
      if (!value.isWellFormed())
        refuse("a string that UTF-8 can hold", `${describeValue(value)} with a lone surrogate`);
      if (raw && value.includes("\0")) refuseValue("a string without NUL (a const char*)", value);
      native.putString(cell, value, raw);
    },
    matches: hasTag(Tag.SmallString, Tag.String, Tag.RawString),
    read(cell) {
      if (tagAt(cell) === Tag.SmallString) return readSmall(cell);
      return this.matches(cell) ? native.getString(cell, false) : refuseCell(this.name, cell);
    },
    inlineWrite: (value, offset, code) =>
      `if (typeof ${value} !== "string" || !(${raw ? "" : `${code.use(putSmall)}(${value}, ${code.at(offset)}) ||`}
         ${code.use(putInScratch)}(${value}, ${code.at(offset)}, ${code.at(code.scratch(SCRATCH_CELLS))}))) break fast;`,
    inlineRead: (code) =>
      `if (tag === ${Tag.SmallString}) return ${code.use(readSmall)}(${code.at(RESULT)});
       if (tag === ${Tag.String}) return ${code.use(native.getString)}(${code.at(RESULT)}, true);`,
  };
}

function bytesCodec(raw: boolean): Codec {
  return {
    name: "a Uint8Array",
    write(value, cell) {
      if (!types.isUint8Array(value)) refuseValue(this.name, value);
      if (isDetached(value)) refuse(this.name, "one whose buffer is detached");
      native.putBytes(cell, value, raw);
    },
    matches: hasTag(Tag.SmallBytes, Tag.Bytes, Tag.BytesPointer),
    read(cell) {
      return this.matches(cell)
        ? new Uint8Array(native.getBytes(cell))
        : refuseCell(this.name, cell);
    },
  };
}

export const string = stringCodec(false);
export const cString = stringCodec(true);
export const bytes = bytesCodec(false);
export const bytesPointer = bytesCodec(true);
