// Which typed array holds each dtype.
import { type DType, scalarOf } from "../core/dtype.js";
import { reject } from "../core/errors.js";
import { byteLengthOf } from "../core/typed-arrays.js";
import { dtypeOfArray } from "./buffers.js";
import { builtins } from "./builtins.js";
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

function isHalf(dtype: DType): boolean {
  return ["float16", "bfloat16", "complex32"].includes(scalarOf(dtype));
}

function converted(target: TypedArray, source: TypedArray, dtype: DType): TypedArray {
  builtins.convertHalves(target, source, dtype);
  return target;
}

function arrayClassOf(dtype: DType): ArrayClass {
  return ARRAYS[scalarOf(dtype)] ?? Uint8Array;
}

/** The array itself if it can be read as `dtype`, or a rounded copy of a Float32Array. */
export function storageFor(array: TypedArray, dtype: DType): TypedArray {
  const given = dtypeOfArray(array);
  if (given === dtype || given === "uint8") return array;
  const half = isHalf(dtype);
  if (half && given === "float32")
    return converted(new Uint16Array(byteLengthOf(array) / 4), array, dtype);
  const wanted = arrayClassOf(dtype);
  if (given !== "float16" && arrayClassOf(given) === wanted) return array;
  reject(
    `a ${half ? "Float32Array, " : ""}${wanted.name} or Uint8Array, to hold ${dtype}`,
    `an array of ${given}`,
  );
}

/** The values in packed bytes: a view of them, except for the half formats. */
export function valuesIn(bytes: Uint8Array, dtype: DType): TypedArray {
  const Class = arrayClassOf(dtype);
  const stored = new Class(bytes.buffer, bytes.byteOffset, bytes.length / Class.BYTES_PER_ELEMENT);
  return isHalf(dtype) ? converted(new Float32Array(stored.length), stored, dtype) : stored;
}
