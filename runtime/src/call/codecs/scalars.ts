import { addressOf } from "../../core/address.js";
import { deviceName, packDevice } from "../../core/device.js";
import { dtypeName, packDType } from "../../core/dtype.js";
import { rejectValue } from "../../core/errors.js";
import {
  longAt,
  payloadOf,
  putCell,
  putLong,
  reals,
  RESULT,
  Tag,
  tagAt,
  word,
} from "../../core/frame.js";
import { type Codec, giveUpIf, hasTag, reader, rejectCell, returnIf } from "../codec.js";

/** As a result it ignores what came; as a parameter it is `std::nullptr_t`. */
export const none: Codec = {
  name: "null",
  write(value, cell) {
    if (value !== null && value !== undefined) rejectValue(this.name, value);
    putCell(cell, Tag.None, 0, 0);
  },
  matches: hasTag(Tag.None),
  read: () => undefined,
  inlineRead: () => returnIf(Tag.None, ""),
};

export const bool: Codec = {
  name: "a boolean",
  family: "int",
  write(value, cell) {
    if (typeof value !== "boolean") rejectValue(this.name, value);
    putCell(cell, Tag.Bool, value ? 1 : 0, 0);
  },
  matches: hasTag(Tag.Bool),
  read(cell) {
    const tag = tagAt(cell);
    if (tag !== Tag.Bool && tag !== Tag.Int) rejectCell(this.name, cell);
    return (word(cell + 2) | word(cell + 3)) !== 0;
  },
  inlineWrite: (value, offset, code) =>
    giveUpIf(`typeof ${value} !== "boolean"`) + code.put(offset, Tag.Bool, `${value} ? 1 : 0`, 0),
  inlineRead: (code) => returnIf(Tag.Bool, `${code.word(RESULT + 2)} !== 0`),
};

export const float: Codec = {
  name: "a number",
  family: "float",
  write(value, cell) {
    if (typeof value !== "number") rejectValue(this.name, value);
    putCell(cell, Tag.Float, 0, 0);
    reals[payloadOf(cell)] = value;
  },
  matches: hasTag(Tag.Float),
  read(cell) {
    const tag = tagAt(cell);
    if (tag === Tag.Float) return reals[payloadOf(cell)];
    return tag === Tag.Int || tag === Tag.Bool ? Number(longAt(cell)) : rejectCell(this.name, cell);
  },
  inlineWrite: (value, offset, code) =>
    giveUpIf(`typeof ${value} !== "number"`) +
    code.putTag(offset, Tag.Float) +
    `${code.real(offset + 2)} = ${value}`,
  inlineRead: (code) => returnIf(Tag.Float, code.real(RESULT + 2)),
};

/** TVM-FFI writes a null pointer as `None`, whose payload is 0. */
export function addressReader(name: string, tag: Tag): ReturnType<typeof reader> {
  const either = reader(name, [tag, Tag.None], (cell) => BigInt.asUintN(64, longAt(cell)));
  return { ...either, matches: hasTag(tag) };
}

export const pointer: Codec = {
  ...addressReader("an address (a bigint) or null", Tag.Pointer),
  write(value, cell) {
    putLong(
      cell,
      Tag.Pointer,
      addressOf(value === null ? 0n : value) ?? rejectValue(this.name, value),
    );
  },
};

/** The inline half of a codec whose values are names. Anything else could run user code. */
function inlineName(put: (name: string, cell: number) => void): NonNullable<Codec["inlineWrite"]> {
  const tryPut = (name: string, cell: number): boolean => {
    try {
      put(name, cell);
      return true;
    } catch {
      return false;
    }
  };
  return (value, offset, code) =>
    giveUpIf(`typeof ${value} !== "string" || !${code.callOf(tryPut, value, code.at(offset))}`);
}

function putDType(value: unknown, cell: number): void {
  putCell(cell, Tag.DataType, packDType(value), 0);
}

function putDevice(value: unknown, cell: number): void {
  const packed = packDevice(value);
  putCell(cell, Tag.Device, packed >> 16, packed & 0xffff);
}

export const dtype: Codec = {
  ...reader("a dtype", [Tag.DataType], (cell) => dtypeName(word(cell + 2))),
  write: putDType,
  inlineWrite: inlineName(putDType),
};

export const device: Codec = {
  ...reader("a device", [Tag.Device], (cell) => deviceName(word(cell + 2), word(cell + 3))),
  write: putDevice,
  inlineWrite: inlineName(putDevice),
};
