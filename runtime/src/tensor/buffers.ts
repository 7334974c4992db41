// Typed arrays, read through the built-in getters: an instance or a subclass could lie.
import { types } from "node:util";
import { markAsUntransferable } from "node:worker_threads";
import { type DType, packDType } from "../dtype.js";
import { refuse } from "../errors.js";
import { putCell, Tag } from "../frame.js";
import { hostIsNode, native } from "../native.js";
import type { TypedArray } from "./tensor-types.js";

const DTYPES = new Map<string, DType>([
  ["Float16Array", "float16"],
  ["Float32Array", "float32"],
  ["Float64Array", "float64"],
  ["Int8Array", "int8"],
  ["Int16Array", "int16"],
  ["Int32Array", "int32"],
  ["BigInt64Array", "int64"],
  ["Uint8Array", "uint8"],
  ["Uint8ClampedArray", "uint8"],
  ["Uint16Array", "uint16"],
  ["Uint32Array", "uint32"],
  ["BigUint64Array", "uint64"],
]);

function getter<T>(prototype: unknown, key: PropertyKey): (self: unknown) => T {
  const get = Object.getOwnPropertyDescriptor(prototype, key)?.get;
  return (self) => get?.call(self) as T;
}

const typedArrays: unknown = Object.getPrototypeOf(Uint8Array.prototype);
const kindOf = getter<string | undefined>(typedArrays, Symbol.toStringTag);
export const bufferOf = getter<ArrayBuffer>(typedArrays, "buffer");
export const byteOffsetOf = getter<number>(typedArrays, "byteOffset");
export const byteLengthOf = getter<number>(typedArrays, "byteLength");
const isResizable = getter<boolean | undefined>(ArrayBuffer.prototype, "resizable");

export function isTypedArray(value: unknown): value is TypedArray {
  return kindOf(value) !== undefined;
}

export function dtypeOfArray(array: TypedArray): DType {
  return DTYPES.get(kindOf(array) ?? "") ?? refuse("a typed array of a known kind", "another");
}

/** Also true of a view whose buffer has shrunk past it. */
export function isDetached(array: TypedArray): boolean {
  if (byteLengthOf(array) > 0) return false;
  try {
    Uint8Array.prototype.at.call(array, 0);
    return false;
  } catch {
    return true;
  }
}

/** Writes a 1-D tensor over the array's memory, as a temporary. Gives its address's low bits. */
export function putTypedArray(cell: number, array: TypedArray): number {
  const buffer = bufferOf(array);
  if (isDetached(array)) refuse("a live typed array", "one whose buffer is detached or has shrunk");
  // Shrinking takes the pages away, even from native code that still holds them.
  if (types.isArrayBuffer(buffer) && isResizable(buffer)) {
    refuse("a typed array over a buffer of fixed length", "one over a resizable buffer");
  }
  if (!hostIsNode) forbidTransfer(buffer);
  putCell(cell, Tag.DataType, packDType(dtypeOfArray(array)), 0);
  return native.putTypedArray(cell, array);
}

function forbidTransfer(buffer: ArrayBuffer): void {
  try {
    markAsUntransferable(buffer);
  } catch {
    // Not every host implements it; a transferred buffer is still refused at its next use.
  }
}
