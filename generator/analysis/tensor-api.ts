import type { Type } from "../clang/index.js";
import type { Call } from "./calls.js";
import { field, type Term } from "./terms.js";

const same = (tensor: Term): Term => tensor;
const read =
  (name: string) =>
  (tensor: Term): Term =>
    field(tensor, name);

const METHODS = new Map([
  ["ndim", read("ndim")],
  ["dim", read("ndim")],
  ["dtype", read("dtype")],
  ["device", read("device")],
  ["shape", read("axes")],
  ["sizes", read("axes")],
  ["IsContiguous", read("contiguous")],
  ["is_contiguous", read("contiguous")],
  ["GetDLTensorPtr", same],
  ["get", same],
  ["operator->", same],
]);

const TENSOR_CLASSES = ["tvm::ffi::Tensor", "tvm::ffi::TensorView", "DLTensor"];

/** For a method of TVM-FFI's tensor classes that only reads: its result, given its object. */
export function tensorAccessor({ name, callee }: Call): ((tensor: Term) => Term) | undefined {
  const isOurs = TENSOR_CLASSES.some((owner) => name === `${owner}::${callee.spelling}`);
  return isOurs ? METHODS.get(callee.spelling) : undefined;
}

/** Whether a type is a tensor class or a subclass of one, or a pointer or reference to that. */
export function isTensorType(type: Type): boolean {
  const bare = type.bare;
  const record = bare.kind === "Pointer" ? bare.pointee : bare;
  const declaration = record.kind === "Record" ? record.declaration : undefined;
  if (!declaration) return false;
  return (
    TENSOR_CLASSES.includes(declaration.qualifiedName) ||
    declaration.children.some(
      (base) => base.kind === "C++ base class specifier" && isTensorType(base.type),
    )
  );
}

/** A constructor that gives the same tensor, dtype or device as its one argument. */
export function isCopy({ callee, name, arguments: [source, more] }: Call): boolean {
  if (callee.kind !== "CXXConstructor" || !source || more) return false;
  const owner = callee.parent;
  if (/^(DLDataType|DLDevice)\b/.test(name)) return true;
  return owner !== undefined && isTensorType(source.type) && isTensorType(owner.type);
}

export function isMove({ name, arguments: given }: Call): boolean {
  return ["std::move", "std::forward", "std::as_const"].includes(name) && given.length === 1;
}
