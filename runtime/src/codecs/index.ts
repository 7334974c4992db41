import { type Codec, type Signature, signatureOf } from "../call/codec.js";
import type { FieldDescription, MethodDescription } from "../objects/description.js";
import { any, anyFunction, anyObject, packed } from "./any.js";
import { array, dict, list, map, shape, tuple } from "./containers.js";
import { callable } from "./functions.js";
import { enumeration, int64, int64Number, integer, uint64, uint64Number } from "./integers.js";
import { reflected } from "./objects.js";
import { bool, device, dtype, float, none, pointer } from "./scalars.js";
import { stream, streamInt } from "./streams.js";
import { tensorOf } from "./tensor-contracts.js";
import { tensor } from "./tensors.js";
import { bytes, bytesPointer, cString, string } from "./text.js";
import { error, expected, orNull, variant } from "./unions.js";

function object(typeKey: string): Codec {
  return typeKey === "ffi.Object" ? anyObject : reflected(typeKey);
}

/** The vocabulary in which SDKs describe signatures. Nothing here may ever change its meaning. */
export const t = {
  void: none,
  bool,
  int8: integer(8, true, "number"),
  int16: integer(16, true, "number"),
  int32: integer(32, true, "number"),
  uint8: integer(8, false, "number"),
  uint16: integer(16, false, "number"),
  uint32: integer(32, false, "number"),
  int64,
  uint64,
  int64Number,
  uint64Number,
  enum: enumeration,
  float32: float,
  float64: float,
  string,
  cString,
  bytes,
  bytesPointer,
  tensor,
  tensorOf,
  dtype,
  device,
  pointer,
  stream,
  streamInt,
  any,
  error,
  array,
  shape,
  tuple,
  map,
  list,
  dict,
  variant,
  expected,
  optional: (value: Codec): Codec => orNull(value, true),
  object,
  nullable: (typeKey: string): Codec => orNull(object(typeKey), false),
  module: reflected("ffi.Module"),
  function: anyFunction,
  callback(parameters: readonly Codec[], result: Codec): Codec {
    const signature = signatureOf(
      parameters.map((codec, index) => ({ name: `arg${index}`, codec })),
      result,
    );
    return callable(() => signature);
  },
  packed,
  fn: (parameters: Readonly<Record<string, Codec>>, result: Codec): Signature =>
    signatureOf(
      Object.entries(parameters).map(([name, codec]) => ({ name, codec })),
      result,
    ),
  field: (
    name: string,
    codec: Codec,
    options: { as?: string; writable?: boolean; optional?: boolean } = {},
  ): FieldDescription => ({ name, as: name, codec, ...options }),
  method: (
    name: string,
    signature: Signature,
    options: { as?: string } = {},
  ): MethodDescription => ({ name, as: name, signature, ...options }),
};
