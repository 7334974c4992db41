import { isObject } from "../core/guards.js";
import { type Handle, NO_HANDLE, UNUSABLE, USABLE } from "../core/handle.js";

/** The handle of a Tensor, and `NO_HANDLE` for any other value. */
export let tensorHandle: (value: unknown) => Handle;
/** As `tensorHandle` in half the instructions, but slow on a primitive, which is a mistake anyway. */
export let quickTensorHandle: (value: unknown) => Handle;

/**
 * The Tensor class gives the layers below it its private handle through this. A base class could
 * hold the handle, but V8 is slower to construct a derived class.
 */
export function setHandleReader(read: (value: object) => Handle): void {
  // Each kind of typed array that `read` saw would slow it down for every Tensor.
  const { isView } = ArrayBuffer;
  tensorHandle = (value) => (isObject(value) && !isView(value) ? read(value) : NO_HANDLE);
  quickTensorHandle = (value) => {
    try {
      return isView(value) ? NO_HANDLE : read(value as object);
    } catch {
      return NO_HANDLE;
    }
  };
}

/** Makes the handle's probe a view of the tensor's buffer, which detaching the buffer empties. */
export function attachBuffer(handle: Handle, buffer: ArrayBuffer): Handle {
  if (buffer.byteLength > 0) handle.probe = new Uint8Array(buffer, 0, 1);
  return handle;
}

export function hasBuffer({ probe }: Handle): boolean {
  return probe !== USABLE && probe !== UNUSABLE;
}

/** Marks memory that lasts for one callback. Specialised calls leave it to the general path. */
export function markBorrowed(handle: Handle): Handle {
  handle.probe = UNUSABLE;
  return handle;
}

export function isBorrowed(handle: Handle): boolean {
  return handle.probe === UNUSABLE && !handle.isReleased;
}
