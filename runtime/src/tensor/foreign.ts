// Tensors of other libraries.
import { builtinBinder } from "../call/builtins.js";
import { handle } from "../call/codecs/handles.js";
import { rejectValue } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { isFunction, isObject } from "../core/guards.js";
import type { Handle } from "../core/handle.js";
import { tensorHandle } from "./base.js";
import type { ForeignTensor } from "./tensor-types.js";

const fromDlpack = builtinBinder({ tensor: handle })<(address: bigint) => Handle>("fromDlpack");

export function isForeignTensor(value: unknown): value is ForeignTensor {
  return (
    isObject(value) && (isFunction(value["__tvm_ffi_object__"]) || isFunction(value["__dlpack__"]))
  );
}

/** `isNew` says that the handle was made for this import, so the caller must release it. */
export function importTensor(foreign: ForeignTensor): { handle: Handle; isNew: boolean } {
  const unwrap = (foreign as { __tvm_ffi_object__?: unknown }).__tvm_ffi_object__;
  if (isFunction(unwrap)) {
    const tensor: unknown = unwrap.call(foreign);
    if (tensorHandle(tensor).tag !== Tag.Tensor)
      rejectValue("an object whose __tvm_ffi_object__() gives a Tensor", tensor);
    return { handle: tensorHandle(tensor), isNew: false };
  }
  const address = (foreign as { __dlpack__(): unknown }).__dlpack__();
  if (typeof address !== "bigint")
    rejectValue("an object whose __dlpack__() gives a bigint address", address);
  return { handle: fromDlpack(address), isNew: true };
}
