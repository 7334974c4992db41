import { Tag } from "../frame.js";
import { isTypedArray } from "./buffers.js";
import { tensorOver } from "./create.js";
import { describeLive, Tensor, tensorHandle } from "./tensor.js";
import type { ForeignTensor, TypedArray } from "./tensor-types.js";

export type CopySource = Tensor | TypedArray | ForeignTensor;

/** Runs `copy` with the source as a tensor of the target's shape and dtype. */
export function withSource<T>(target: Tensor, source: CopySource, copy: (source: Tensor) => T): T {
  // Not the properties, which an instance could shadow: native code trusts this check.
  const { shape, dtype } = describeLive(target);
  const isTensor = tensorHandle(source).tag === Tag.Tensor;
  const tensor = isTensor
    ? (source as Tensor)
    : isTypedArray(source)
      ? tensorOver(source, shape, dtype)
      : Tensor.from(source);
  try {
    const its = describeLive(tensor);
    if (its.dtype !== dtype || its.shape.join() !== shape.join())
      throw new TypeError(`Cannot copy ${tensor.toString()} into ${target.toString()}`);
    return copy(tensor);
  } finally {
    if (!isTensor) tensor.dispose();
  }
}

export function copyOfBytes(tensor: Tensor, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  const copy = tensorOver(bytes, tensor.shape, tensor.dtype);
  try {
    copy.copyFrom(tensor);
  } finally {
    copy.dispose();
  }
  return bytes;
}
