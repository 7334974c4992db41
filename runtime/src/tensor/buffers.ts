// Typed arrays, read through the built-in getters: an instance or a subclass could lie.
import type * as Workers from "node:worker_threads";
import { type DType, packDType } from "../dtype.js";
import { refuse } from "../errors.js";
import { putCell, Tag } from "../frame.js";
import { isArrayBuffer } from "../guards.js";
import { memo } from "../memo.js";
import { hostIsNode, native } from "../native.js";
import type { TypedArray } from "./tensor-types.js";

function getter<T>(prototype: unknown, key: PropertyKey): (self: unknown) => T {
  const get = Object.getOwnPropertyDescriptor(prototype, key)?.get;
  return (self) => get?.call(self) as T;
}

const typedArrays: unknown = Object.getPrototypeOf(Uint8Array.prototype);
const kindOf = getter<string | undefined>(typedArrays, Symbol.toStringTag);
export const bufferOf = getter<ArrayBuffer>(typedArrays, "buffer");
export const byteLengthOf = getter<number>(typedArrays, "byteLength");
const isResizable = getter<boolean | undefined>(ArrayBuffer.prototype, "resizable");

export function isTypedArray(value: unknown): value is TypedArray {
  return kindOf(value) !== undefined;
}

const dtypeOfKind = memo((kind: string | undefined = "") =>
  ["Big", "Clamped", "Array"].reduce((name, part) => name.replace(part, ""), kind).toLowerCase(),
);

export function dtypeOfArray(array: TypedArray): DType {
  return dtypeOfKind(kindOf(array)) as DType;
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

/** Writes a 1-D tensor over the array's memory, as a temporary. */
export function putTypedArray(cell: number, array: TypedArray): void {
  const buffer = bufferOf(array);
  if (isDetached(array)) refuse("a live typed array", "one whose buffer is detached or has shrunk");
  // Shrinking takes the pages away, even from native code that still holds them.
  if (isArrayBuffer(buffer) && isResizable(buffer)) {
    refuse("a typed array over a buffer of fixed length", "one over a resizable buffer");
  }
  if (!hostIsNode) forbidTransfer(buffer);
  putCell(cell, Tag.DataType, packDType(dtypeOfArray(array)), 0);
  native.putTypedArray(cell, array);
}

function forbidTransfer(buffer: ArrayBuffer): void {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and Node needs none
    (require("node:worker_threads") as typeof Workers).markAsUntransferable(buffer);
  } catch {
    // Not every host implements it; a transferred buffer is still refused at its next use.
  }
}
