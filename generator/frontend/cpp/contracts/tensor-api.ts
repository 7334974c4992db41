import type { Cursor, Type } from "../clang/index.js";
import { isLibraryName, resolveCall, type Call } from "./calls.js";
import { oncePerDeclaration } from "../extract/syntax/cursor-map.js";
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
export function tensorAccessor({ name }: Call): ((tensor: Term) => Term) | undefined {
  const owner = TENSOR_CLASSES.find((candidate) => name.startsWith(`${candidate}::`));
  return owner ? METHODS.get(name.slice(`${owner}::`.length)) : undefined;
}

/** Whether a type is a tensor class or a subclass of one, or a pointer or reference to that. */
export function isTensorType(type: Type): boolean {
  const bare = type.bare;
  const record = bare.kind === "Pointer" ? bare.pointee : bare;
  const declaration = record.kind === "Record" ? record.declaration : undefined;
  return declaration !== undefined && isTensorClass(declaration);
}

const isTensorClass = oncePerDeclaration(false, (declaration): boolean => {
  const name = declaration.qualifiedName;
  if (TENSOR_CLASSES.includes(name) || isLibraryName(name)) return TENSOR_CLASSES.includes(name);
  return declaration.children.some(
    (base) => base.kind === "C++ base class specifier" && isTensorType(base.type),
  );
});

/** A constructor that gives the same tensor, dtype or device as its one argument. */
export function isCopy({ callee, name, arguments: [source, more] }: Call): boolean {
  if (callee.kind !== "CXXConstructor" || !source || more) return false;
  if (/^(DLDataType|DLDevice|DLTensor)::/.test(name)) return true;
  if (TENSOR_CLASSES.some((owner) => name.startsWith(`${owner}::`)))
    return isTensorType(source.type);
  const owner = isLibraryName(name) ? undefined : callee.parent;
  if (!owner || !isTensorType(owner.type) || !isTensorType(source.type)) return false;
  const { definition } = callee;
  return definition ? onlyPassesOn(definition) : source.type.bare.equals(owner.type.bare);
}

/** A subclass's constructor that has no statements, and hands its argument to its base as it is. */
function onlyPassesOn(constructor: Cursor): boolean {
  if (constructor.body?.children.some(({ kind }) => kind !== "NullStmt")) return false;
  return constructor.descendants().every((node) => {
    if (node.kind !== "CallExpr") return node.kind !== "ConditionalOperator";
    const call = resolveCall(node);
    return call !== undefined && !call.callee.equals(constructor) && (isCopy(call) || isMove(call));
  });
}

export function isMove({ name, arguments: given }: Call): boolean {
  return ["std::move", "std::forward", "std::as_const"].includes(name) && given.length === 1;
}
