import { builtinBinder } from "../call/builtins.js";
import { any } from "../call/codecs/any.js";
import { memo } from "../core/memo.js";

/** The type keys from a type index's own up to `ffi.Object`. */
export const lineageOf = memo(
  builtinBinder({ any })<(typeIndex: number) => [string, ...string[]]>("lineage"),
);
