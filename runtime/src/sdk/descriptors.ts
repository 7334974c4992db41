import { type Codec, fn, type Signature, signatureOf } from "../call/codec.js";
import { any, anyFunction, packed } from "../call/codecs/any.js";
import { array, map, shape, tuple } from "../call/codecs/containers.js";
import { required, withDefault } from "../call/codecs/defaults.js";
import { callable } from "../call/codecs/functions.js";
import {
  bigInteger,
  enumeration,
  int32,
  int64,
  int64Number,
  integer,
  uint32,
  uint64,
  uint64Number,
} from "../call/codecs/integers.js";
import { bool, device, dtype, float, none, pointer } from "../call/codecs/scalars.js";
import { bytes, bytesPointer, cString, string } from "../call/codecs/text.js";
import { error, expected, orNull, variant } from "../call/codecs/unions.js";
import { stream, streamInt } from "../cuda/codec.js";
import { object, reflected } from "../objects/codec.js";
import type { FieldDescription, MethodDescription } from "../objects/description.js";
import { dict } from "../objects/dict.js";
import { list } from "../objects/list.js";
import { moduleOf } from "../objects/module-view.js";
import { tensor } from "../tensor/codec.js";
import { contractChecks, type Contracts, tensorOf } from "../tensor/contracts.js";

/** The vocabulary in which SDKs describe signatures. Nothing here may ever change its meaning. */
export const t = {
  void: none,
  bool,
  int8: integer(8, true, "number"),
  int16: integer(16, true, "number"),
  int32,
  uint8: integer(8, false, "number"),
  uint16: integer(16, false, "number"),
  uint32,
  int64,
  uint64,
  int64Number,
  uint64Number,
  bigint: bigInteger,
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
  withDefault,
  required,
  object,
  nullable: (typeKey: string): Codec => orNull(object(typeKey), false),
  module: reflected("ffi.Module"),
  moduleOf,
  function: anyFunction,
  callback(parameters: readonly Codec[], result: Codec): Codec {
    const signature = signatureOf(
      parameters.map((codec, index) => ({ name: `arg${index}`, codec })),
      result,
    );
    return callable(() => signature);
  },
  packed,
  fn(
    parameters: Readonly<Record<string, Codec>>,
    result: Codec,
    { threadSafe = false, contracts }: { threadSafe?: boolean; contracts?: Contracts } = {},
  ): Signature {
    const signature = { ...fn(parameters, result), threadSafe };
    if (!contracts) return signature;
    return { ...signature, checks: contractChecks(signature.parameters, contracts) };
  },
  threadSafe: (signature: Signature): Signature => ({ ...signature, threadSafe: true }),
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
