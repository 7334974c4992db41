// Writing a tensor into a call's frame.
import type { Encoding } from "../call/codec.js";
import { native } from "../core/addon.js";
import { reject, rejectDisposed, rejectValue } from "../core/errors.js";
import { longAt, putLong, Tag } from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import { isBorrowed, tensorHandle } from "./base.js";
import { isTypedArray, putTypedArray } from "./buffers.js";
import { importTensor, isForeignTensor } from "./foreign.js";
import { writeBackMirror } from "./host-memory.js";

export const TENSOR_LIKE = "a Tensor, a foreign tensor or a typed array";
const OBJECT_HEADER_BYTES = 24n;

export function isTensorLike(value: unknown): boolean {
  return tensorHandle(value).tag === Tag.Tensor || isTypedArray(value) || isForeignTensor(value);
}

export function putTensor(value: unknown, cell: number, call: Encoding): void {
  const handle = tensorHandle(value);
  if (handle.tag === Tag.Tensor) return putTensorHandle(handle, value as object, cell, call);
  if (isTypedArray(value)) return putTypedArray(cell, value);
  if (!isForeignTensor(value)) rejectValue(TENSOR_LIKE, value);
  const imported = importTensor(value);
  putTensorHandle(imported.handle, value, cell, call);
  if (!imported.isNew) return;
  // From here on it is one of the call's temporaries.
  native.retain(cell);
  native.keepResult(cell);
  imported.handle.release();
}

/** `given` is the value that the user passed, which may name its stream. */
export function putTensorHandle(handle: Handle, given: object, cell: number, call: Encoding): void {
  if (handle.isReleased) rejectDisposed("a live Tensor");
  handle.put(cell);
  if (isBorrowed(handle)) {
    if (call.depth > 0 || call.blockingFrame === undefined)
      reject("a Tensor that can be kept", "a view that a callback borrowed; clone() it");
    writeBackMirror(handle);
    putLong(cell, Tag.TensorPointer, longAt(cell) + OBJECT_HEADER_BYTES);
  } else if (handle.probe.length === 0) {
    reject("a live Tensor", "one whose buffer is detached");
  }
  if (call.device !== 0 || handle.device === 0) return;
  call.device = handle.device;
  call.foreignTensor = given;
}
