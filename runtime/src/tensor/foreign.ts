import { builtins } from "../builtins.js";
import { refuseValue } from "../errors.js";
import { Tag } from "../frame.js";
import { isFunction, isObject } from "../guards.js";
import { type Tensor, tensorHandle } from "./tensor.js";
import type { ForeignTensor } from "./tensor-types.js";

export function isForeignTensor(value: unknown): value is ForeignTensor {
  return (
    isObject(value) && (isFunction(value["__tvm_ffi_object__"]) || isFunction(value["__dlpack__"]))
  );
}

/** `isOurs` says that the tensor was made for us, and so is ours to dispose of. */
export function importTensor(foreign: ForeignTensor): { tensor: Tensor; isOurs: boolean } {
  const unwrap = (foreign as { __tvm_ffi_object__?: unknown }).__tvm_ffi_object__;
  if (isFunction(unwrap)) {
    const tensor: unknown = unwrap.call(foreign);
    if (tensorHandle(tensor).tag !== Tag.Tensor)
      refuseValue("an object whose __tvm_ffi_object__() gives a Tensor", tensor);
    return { tensor: tensor as Tensor, isOurs: false };
  }
  const address = (foreign as { __dlpack__(): unknown }).__dlpack__();
  if (typeof address !== "bigint")
    refuseValue("an object whose __dlpack__() gives a bigint address", address);
  return { tensor: builtins.fromDlpack(address), isOurs: true };
}
