// Which typed array holds each dtype.
import { type DType, scalarOf } from "../dtype.js";
import { refuse } from "../errors.js";
import { dtypeOfArray } from "./buffers.js";
import { type HalfFormat, narrow, widen } from "./half.js";
import type { TypedArray } from "./tensor-types.js";

interface ArrayClass {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

const ARRAYS: Partial<Record<DType, ArrayClass>> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  complex32: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

const HALVES: Partial<Record<DType, HalfFormat>> = {
  float16: "float16",
  bfloat16: "bfloat16",
  complex32: "float16",
};

export function arrayClassOf(dtype: DType): ArrayClass {
  return ARRAYS[scalarOf(dtype)] ?? Uint8Array;
}

/** The array itself if it can be read as `dtype`, or a rounded copy of a Float32Array. */
export function storageFor(array: TypedArray, dtype: DType): TypedArray {
  const given = dtypeOfArray(array);
  if (given === dtype || given === "uint8") return array;
  const half = HALVES[scalarOf(dtype)];
  if (half && given === "float32") return narrow(array as Float32Array, half);
  const wanted = arrayClassOf(dtype);
  if (given !== "float16" && arrayClassOf(given) === wanted) return array;
  refuse(
    `a ${half ? "Float32Array, " : ""}${wanted.name} or Uint8Array, to hold ${dtype}`,
    `an array of ${given}`,
  );
}

/** The values in packed bytes: a view of them, except for the half formats. */
export function valuesIn(bytes: Uint8Array, dtype: DType): TypedArray {
  const Class = arrayClassOf(dtype);
  const stored = new Class(bytes.buffer, bytes.byteOffset, bytes.length / Class.BYTES_PER_ELEMENT);
  const half = HALVES[scalarOf(dtype)];
  return half ? widen(stored as Uint16Array, half) : stored;
}
