// Tensors as plain data, for deep equality and for JSON. Neither may throw: test runners use both
// to report a failed comparison.
import { disposed } from "../core/contents.js";
import { disposing } from "../core/handle.js";
import { isBorrowed, tensorHandle } from "./base.js";
import type { Tensor } from "./tensor.js";

function isLive(tensor: Tensor): boolean {
  const handle = tensorHandle(tensor);
  return handle.probe.length > 0 || isBorrowed(handle);
}

/** The layout, with the values if they can be read, and otherwise with where they are. */
function describe(tensor: Tensor, isRaw: boolean, read: () => unknown): object {
  const { dtype, shape, device, strides } = tensor;
  try {
    // An address that the user gave may be invalid.
    if (!isRaw) return { dtype, shape, device, values: read() };
  } catch {
    // A device or a layout that cannot be copied.
  }
  return { dtype, shape, device, strides, address: `0x${tensor.data.toString(16)}` };
}

export function snapshotOf(tensor: Tensor, isRaw: boolean): unknown {
  // A copy, so that it has no bits of a neighbour in its last byte.
  const read = (): unknown => disposing(tensor.to("cpu"), (copy) => copy.toTypedArray());
  return isLive(tensor) ? describe(tensor, isRaw, read) : disposed();
}

/** A number that JSON cannot hold exactly becomes a string. */
function toJsonValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toJsonValue);
  if (typeof value === "boolean" || Number.isFinite(value)) return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

export function jsonOf(tensor: Tensor, isRaw: boolean): unknown {
  const read = (): unknown => toJsonValue(tensor.toArray());
  return isLive(tensor) ? describe(tensor, isRaw, read) : String(tensor);
}
