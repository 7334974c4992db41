import { native } from "../../core/addon.js";
import { describeValue, reject, rejectValue } from "../../core/errors.js";
import { longAt, putCell, putLong, RESULT, Tag, tagAt, word } from "../../core/frame.js";
import { type Codec, giveUpIf, hasTag, rejectCell } from "../codec.js";

const TWO_TO_32 = 2 ** 32;

/** An integer type. `result` is how its values come back. */
export function integer(bits: number, signed: boolean, result: "number" | "bigint"): Codec {
  const type = `${signed ? "an int" : "a uint"}${bits}`;
  const least = signed ? -(1n << BigInt(bits - 1)) : 0n;
  const most = (1n << BigInt(signed ? bits - 1 : bits)) - 1n;
  const leastNumber = Math.max(Number(least), Number.MIN_SAFE_INTEGER);
  const mostNumber = Math.min(Number(most), Number.MAX_SAFE_INTEGER);
  const name = bits === 64 ? `${type} (a number or a bigint)` : `${type} (a whole number)`;
  const rejectRange = (value: unknown): never => {
    const hint = bits === 64 && typeof value === "number" ? " (as a bigint beyond 2^53 - 1)" : "";
    reject(`${type}, an integer from ${least} to ${most}${hint}`, describeValue(value), RangeError);
  };

  const put = (value: unknown, cell: number): boolean => {
    if (typeof value === "number") {
      if (!Number.isInteger(value) || value < leastNumber || value > mostNumber) return false;
      putCell(cell, Tag.Int, value | 0, Math.floor(value / TWO_TO_32));
    } else {
      if (typeof value !== "bigint" || bits !== 64 || value < least || value > most) return false;
      putLong(cell, Tag.Int, value);
    }
    return true;
  };

  return {
    name,
    family: "int",
    takesEveryInt32: signed && bits >= 32,
    write(value, cell) {
      if (put(value, cell)) return;
      if (typeof value === "number" || (typeof value === "bigint" && bits === 64))
        rejectRange(value);
      rejectValue(name, value);
    },
    matches: hasTag(Tag.Int),
    read(cell) {
      const tag = tagAt(cell);
      if (tag !== Tag.Int && tag !== Tag.Bool) rejectCell(name, cell);
      const low = word(cell + 2);
      if (result === "number" && word(cell + 3) === low >> 31 && (signed || low >= 0)) return low;
      const value = signed ? longAt(cell) : BigInt.asUintN(64, longAt(cell));
      if (result === "bigint") return value;
      if (Number.isSafeInteger(Number(value))) return Number(value);
      reject("an integer that a number holds exactly", describeValue(value), RangeError);
    },
    inlineWrite(value, offset, code) {
      const small =
        `typeof ${value} === "number" && (${value} | 0) === ${value}` +
        (leastNumber > -(2 ** 31) ? ` && ${value} >= ${leastNumber}` : "") +
        (mostNumber < 2 ** 31 - 1 ? ` && ${value} <= ${mostNumber}` : "");
      // Out of line, since V8 inlines only short wrappers.
      const putAny = giveUpIf(`!${code.callOf(put, value, code.at(offset))}`);
      return `if (${small}) { ${code.put(offset, Tag.Int, value, `${value} >> 31`)} } else ${putAny}`;
    },
    inlineRead(code) {
      const [low, high] = [code.word(RESULT + 2), code.word(RESULT + 3)];
      const body =
        result === "bigint"
          ? `return ${code.long(RESULT + 2)};`
          : `const low = ${low}, high = ${high}; if (high === low >> 31) return low;` +
            `if (high > -0x200000 && high < 0x200000) return high * ${TWO_TO_32} + (low >>> 0)`;
      return `if (tag === ${Tag.Int}${signed ? "" : ` && ${high} >= 0`}) { ${body} }`;
    },
  };
}

export const int32 = integer(32, true, "number");
export const int64 = integer(64, true, "bigint");
export const int64Number = integer(64, true, "number");
export const uint64 = integer(64, false, "bigint");
export const uint64Number = integer(64, false, "number");

export const uint32 = integer(32, false, "number");

/** `ffi::BigInt`. TVM-FFI holds what fits an int64 as one, and before 0.1.16 nothing else. */
export const bigInteger: Codec = {
  name: "an integer (a number or a bigint)",
  write(value, cell, call) {
    const isLarge = typeof value === "bigint" && value !== BigInt.asIntN(64, value);
    if (!isLarge || !native.putBigInt(cell, value)) int64.write(value, cell, call);
  },
  matches: hasTag(Tag.Int, Tag.BigInt),
  read: (cell, registry) =>
    tagAt(cell) === Tag.BigInt ? native.getBigInt(cell) : int64.read(cell, registry),
  inlineWrite: int64.inlineWrite,
  inlineRead: int64.inlineRead,
};

/** JavaScript's `|` gives an int32, so flags that include bit 31 come as a negative number. */
function unsignedFlags(codec: Codec): Codec {
  const unsigned = (value: unknown): unknown =>
    typeof value === "number" && (value | 0) === value ? value >>> 0 : value;
  return { ...codec, write: (value, cell, call) => codec.write(unsigned(value), cell, call) };
}

const ENUMS = new Map([
  [int64, int64Number],
  [uint32, unsignedFlags(uint32)],
  [uint64, unsignedFlags(uint64Number)],
  [uint64Number, unsignedFlags(uint64Number)],
]);

/** An enum is a number, whatever its width. */
export function enumeration(underlying: Codec): Codec {
  return ENUMS.get(underlying) ?? underlying;
}
