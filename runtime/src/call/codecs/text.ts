import { native } from "../../core/addon.js";
import { describeValue, reject, rejectValue } from "../../core/errors.js";
import {
  FRAME_ADDRESS,
  bytes as frameBytes,
  putCell,
  RESULT,
  Tag,
  tagAt,
  word,
  words,
} from "../../core/frame.js";
import { isUint8Array } from "../../core/guards.js";
import { isDetached } from "../../core/typed-arrays.js";
import { type Codec, giveUpIf, reader, returnIf } from "../codec.js";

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
    ...reader("a string", [Tag.SmallString, Tag.String, Tag.RawString], (cell) =>
      tagAt(cell) === Tag.SmallString ? readSmall(cell) : native.getString(cell, false),
    ),
    family: "string",
    write(value, cell) {
      if (typeof value !== "string") rejectValue(this.name, value);
      if (!raw && putSmall(value, cell)) return;
      if (!value.isWellFormed())
        reject("a string that UTF-8 can hold", `${describeValue(value)} with a lone surrogate`);
      if (raw && value.includes("\0")) rejectValue("a string without NUL (a const char*)", value);
      native.putString(cell, value, raw);
    },
    inlineWrite(value, offset, code) {
      const cell = code.at(offset);
      const fitsSmall = raw ? "false" : code.callOf(putSmall, value, cell);
      const fitsScratch = code.callOf(
        putInScratch,
        value,
        cell,
        code.at(code.scratch(SCRATCH_CELLS)),
      );
      return giveUpIf(`typeof ${value} !== "string" || !(${fitsSmall} || ${fitsScratch})`);
    },
    inlineRead: (code) =>
      returnIf(Tag.SmallString, code.callOf(readSmall, code.at(RESULT))) +
      returnIf(Tag.String, code.callOf(native.getString, code.at(RESULT), "true")),
  };
}

function bytesCodec(raw: boolean): Codec {
  return {
    ...reader(
      "a Uint8Array",
      [Tag.SmallBytes, Tag.Bytes, Tag.BytesPointer],
      (cell) => new Uint8Array(native.getBytes(cell)),
    ),
    write(value, cell) {
      if (!isUint8Array(value)) rejectValue(this.name, value);
      if (isDetached(value)) reject(this.name, "one whose buffer is detached");
      native.putBytes(cell, value, raw);
    },
  };
}

export const string = stringCodec(false);
export const cString = stringCodec(true);
export const bytes = bytesCodec(false);
export const bytesPointer = bytesCodec(true);
