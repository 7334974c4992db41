import { Mark } from "../../core/addon.js";
import { Mismatch, rejectValue } from "../../core/errors.js";
import { putCell, Tag, tagAt } from "../../core/frame.js";
import { isNativeError } from "../../core/guards.js";
import { type Codec, type Encoding, reader, rejectCell, returnIf } from "../codec.js";
import { putError, readError } from "../native-errors.js";
import { float, none } from "./scalars.js";

export function isError(value: unknown): value is Error {
  return isNativeError(value) || value instanceof Error;
}

export const error: Codec = {
  ...reader("an Error", [Tag.Error], readError),
  write(value, cell) {
    if (!isError(value)) rejectValue(this.name, value);
    putError(cell, value);
  },
};

/** Adds null. Only an `optional` one may be left out. */
export function orNull(inner: Codec, optional: boolean): Codec {
  const { inlineWrite, inlineRead } = inner;
  const name = `${inner.name} or null`;
  return {
    ...inner,
    name,
    optional,
    write(value, cell, call) {
      if (value === null || value === undefined) return putCell(cell, Tag.None, 0, 0);
      try {
        inner.write(value, cell, call);
      } catch (mismatch) {
        if (Mismatch.is(mismatch) && !mismatch.path && mismatch.expected === inner.name)
          mismatch.expected = name;
        throw mismatch;
      }
    },
    matches: (cell) => tagAt(cell) === Tag.None || inner.matches(cell),
    read: (cell, registry) => (tagAt(cell) === Tag.None ? null : inner.read(cell, registry)),
    inlineWrite:
      inlineWrite &&
      ((value, offset, code) =>
        `if (${value} === null || ${value} === undefined) { ${code.put(offset, Tag.None, 0, 0)} } ` +
        `else { ${inlineWrite(value, offset, code)} }`),
    inlineRead: (code) => returnIf(Tag.None, "null") + (inlineRead?.(code) ?? ""),
  };
}

/** Writes a value, or undoes the try and gives the reason. */
function tryWrite(
  codec: Codec,
  value: unknown,
  cell: number,
  call: Encoding,
): Mismatch | undefined {
  const mark = new Mark();
  const { device, foreignTensor, depth } = call;
  try {
    codec.write(value, cell, call);
    return undefined;
  } catch (mismatch) {
    if (!Mismatch.is(mismatch)) throw mismatch;
    mark.unwind();
    Object.assign(call, { device, foreignTensor, depth });
    return mismatch;
  }
}

export function variant(...options: Codec[]): Codec {
  const name = [...new Set(options.map((option) => option.name))].join(" or ");
  // A whole number is an integer wherever that is allowed.
  const writers = [
    ...options.filter((option) => option !== float),
    ...options.filter((option) => option === float),
  ];
  return {
    name,
    holdsTensors: options.some((option) => option.holdsTensors),
    write(value, cell, call) {
      let closest: Mismatch | undefined;
      for (const option of writers) {
        const mismatch = tryWrite(option, value, cell, call);
        if (!mismatch) return;
        // A mismatch deep inside, or of range, says more than the list of options.
        if (mismatch.path || mismatch.Kind === RangeError) closest ??= mismatch;
      }
      throw closest ?? rejectValue(name, value);
    },
    matches: (cell) => options.some((option) => option.matches(cell)),
    read(cell, registry) {
      for (const option of options.filter((candidate) => candidate.matches(cell))) {
        try {
          return option === none ? null : option.read(cell, registry);
        } catch (mismatch) {
          // Two options can share a tag, as arrays of different elements do.
          if (!Mismatch.is(mismatch)) throw mismatch;
        }
      }
      return rejectCell(name, cell);
    },
  };
}

export function expected(value: Codec): Codec {
  return {
    name: value.name,
    holdsTensors: value.holdsTensors ?? false,
    write: (given, cell, call) => (isError(given) ? error : value).write(given, cell, call),
    matches: (cell) => error.matches(cell) || value.matches(cell),
    read(cell, registry) {
      if (error.matches(cell)) throw readError(cell);
      return value.read(cell, registry);
    },
    inlineRead: value.inlineRead,
  };
}
