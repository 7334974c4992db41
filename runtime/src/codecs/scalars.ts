import { type Codec, hasTag, refuseCell } from "../call/codec.js";
import { addressOf } from "../call/stream-choice.js";
import { deviceName, packDevice } from "../device.js";
import { dtypeName, packDType } from "../dtype.js";
import { refuseValue } from "../errors.js";
import { longAt, payloadOf, putCell, putLong, reals, RESULT, Tag, tagAt, word } from "../frame.js";

/** As a result it ignores what came; as a parameter it is `std::nullptr_t`. */
export const none: Codec = {
  name: "null",
  write(value, cell) {
    if (value !== null && value !== undefined) refuseValue(this.name, value);
    putCell(cell, Tag.None, 0, 0);
  },
  matches: hasTag(Tag.None),
  read: () => undefined,
  inlineRead: () => `if (tag === ${Tag.None}) return undefined;`,
};

export const bool: Codec = {
  name: "a boolean",
  family: "int",
  write(value, cell) {
    if (typeof value !== "boolean") refuseValue(this.name, value);
    putCell(cell, Tag.Bool, value ? 1 : 0, 0);
  },
  matches: hasTag(Tag.Bool),
  read(cell) {
    const tag = tagAt(cell);
    if (tag !== Tag.Bool && tag !== Tag.Int) refuseCell(this.name, cell);
    return (word(cell + 2) | word(cell + 3)) !== 0;
  },
  inlineWrite: (value, offset, code) =>
    `if (typeof ${value} !== "boolean") break fast; ${code.put(offset, Tag.Bool, `${value} ? 1 : 0`, 0)}`,
  inlineRead: (code) => `if (tag === ${Tag.Bool}) return ${code.word(RESULT + 2)} !== 0;`,
};

export const float: Codec = {
  name: "a number",
  family: "float",
  write(value, cell) {
    if (typeof value !== "number") refuseValue(this.name, value);
    putCell(cell, Tag.Float, 0, 0);
    reals[payloadOf(cell)] = value;
  },
  matches: hasTag(Tag.Float),
  read(cell) {
    const tag = tagAt(cell);
    if (tag === Tag.Float) return reals[payloadOf(cell)];
    return tag === Tag.Int || tag === Tag.Bool ? Number(longAt(cell)) : refuseCell(this.name, cell);
  },
  inlineWrite: (value, offset, code) =>
    `if (typeof ${value} !== "number") break fast;
     ${code.putTag(offset, Tag.Float)}
     ${code.real(offset + 2)} = ${value};`,
  inlineRead: (code) => `if (tag === ${Tag.Float}) return ${code.real(RESULT + 2)};`,
};

export const pointer: Codec = {
  name: "an address (a bigint) or null",
  write(value, cell) {
    putLong(
      cell,
      Tag.Pointer,
      addressOf(value === null ? 0n : value) ?? refuseValue(this.name, value),
    );
  },
  matches: hasTag(Tag.Pointer),
  read(cell) {
    if (tagAt(cell) === Tag.None) return 0n;
    return this.matches(cell) ? BigInt.asUintN(64, longAt(cell)) : refuseCell(this.name, cell);
  },
};

export const dtype: Codec = {
  name: "a dtype",
  write: (value, cell) => putCell(cell, Tag.DataType, packDType(value), 0),
  matches: hasTag(Tag.DataType),
  read(cell) {
    return this.matches(cell) ? dtypeName(word(cell + 2)) : refuseCell(this.name, cell);
  },
};

export const device: Codec = {
  name: "a device",
  write(value, cell) {
    const packed = packDevice(value);
    putCell(cell, Tag.Device, packed >> 16, packed & 0xffff);
  },
  matches: hasTag(Tag.Device),
  read(cell) {
    return this.matches(cell)
      ? deviceName(word(cell + 2), word(cell + 3))
      : refuseCell(this.name, cell);
  },
};
