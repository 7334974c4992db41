// Typed arrays as tensors.
import type * as Workers from "node:worker_threads";
import { hostIsNode, native } from "../core/addon.js";
import { type DType, packDType } from "../core/dtype.js";
import { reject } from "../core/errors.js";
import { putCell, Tag } from "../core/frame.js";
import { isArrayBuffer } from "../core/guards.js";
import { memo } from "../core/memo.js";
import { bufferOf, isDetached, isResizable, kindOf } from "../core/typed-arrays.js";
import type { TypedArray } from "./tensor-types.js";

export function isTypedArray(value: unknown): value is TypedArray {
  return kindOf(value) !== undefined;
}

const dtypeOfKind = memo((kind: string | undefined = "") =>
  ["Big", "Clamped", "Array"].reduce((name, part) => name.replace(part, ""), kind).toLowerCase(),
);

export function dtypeOfArray(array: TypedArray): DType {
  return dtypeOfKind(kindOf(array)) as DType;
}

/** Writes a 1-D tensor over the array's memory, as a temporary. */
export function putTypedArray(cell: number, array: TypedArray): void {
  const buffer = bufferOf(array);
  if (isDetached(array)) reject("a live typed array", "one whose buffer is detached or has shrunk");
  // Shrinking takes the pages away, even from native code that still holds them.
  if (isArrayBuffer(buffer) && isResizable(buffer)) {
    reject("a typed array over a buffer of fixed length", "one over a resizable buffer");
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
    // Not every host implements it; a transferred buffer is still rejected at its next use.
  }
}
