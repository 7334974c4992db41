// What leaving out an argument means.
import { rejectValue } from "../../core/errors.js";
import { type Codec, giveUpIf } from "../codec.js";

/** For a parameter with a constant default in C++, which TVM-FFI's callees do not apply. */
export function withDefault(codec: Codec, fallback: unknown): Codec {
  return {
    ...codec,
    optional: true,
    write: (value, cell, call) => codec.write(value === undefined ? fallback : value, cell, call),
    inlineCheck: (value, code) =>
      `if (${value} === undefined) ${value} = ${code.use(fallback)};` +
      (codec.inlineCheck?.(value, code) ?? ""),
  };
}

/** For an `Optional` whose default in C++ is not known. Leaving it out would pass None instead. */
export function required(codec: Codec): Codec {
  const { inlineWrite } = codec;
  return {
    ...codec,
    optional: false,
    write(value, cell, call) {
      if (value === undefined) rejectValue(codec.name, value);
      codec.write(value, cell, call);
    },
    inlineWrite:
      inlineWrite &&
      ((value, offset, code) =>
        giveUpIf(`${value} === undefined`) + inlineWrite(value, offset, code)),
  };
}
