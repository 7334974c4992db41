// Which typed array holds each dtype.
import { type DType, partsOf } from "../core/dtype.js";
import { dtypeOfArray } from "./buffers.js";
import type { TypedArray } from "./tensor-types.js";

export interface ArrayClass {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

const CLASSES: readonly ArrayClass[] = [
  ...[Int8Array, Int16Array, Int32Array, BigInt64Array],
  ...[Uint8Array, Uint16Array, Uint32Array, BigUint64Array],
  ...[Float32Array, Float64Array],
];

const classByDType = new Map(CLASSES.map((Class) => [dtypeOfArray(new Class(0)), Class]));

/** Whether the dtype is made of 16-bit floats, which JavaScript reads through a Float32Array. */
export function isHalf(dtype: DType): boolean {
  const { part } = partsOf(dtype);
  return part === "float16" || part === "bfloat16";
}

/** The class whose elements are the dtype's numbers, if JavaScript has one. */
export function exactClassOf(dtype: DType): ArrayClass | undefined {
  return classByDType.get(partsOf(dtype).part);
}

/** The class that holds the dtype's numbers, or else their bits. */
export function storageClassOf(dtype: DType): ArrayClass {
  return exactClassOf(dtype) ?? (isHalf(dtype) ? Uint16Array : Uint8Array);
}

/** Whether the array's elements are the dtype's numbers. */
export function holdsValuesOf(array: TypedArray, dtype: DType): boolean {
  const { part } = partsOf(dtype);
  return dtypeOfArray(array) === (part === "bool" ? "uint8" : part);
}

/** Whether the array holds the dtype's numbers or their bits. */
export function holdsBitsOf(array: TypedArray, dtype: DType): boolean {
  const given = dtypeOfArray(array);
  return (
    holdsValuesOf(array, dtype) ||
    classByDType.get(given) === storageClassOf(dtype) ||
    (given === "int8" && dtype === "int4")
  );
}
