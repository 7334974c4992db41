import type { Cursor, Type } from "../clang/index.js";
import { oncePerDeclaration } from "../extract/syntax/cursor-map.js";
import { isLibraryName, resolveCall, type Call } from "./calls.js";
import { field, item, make, RECORDS, type Term } from "./terms.js";

/** Gives a method's result from its object and its first argument. */
type Read = (object: Term, argument: Term) => Term;

const same: Read = (object) => object;
const read =
  (name: string): Read =>
  (object) =>
    field(object, name);

const TENSOR_METHODS = {
  ndim: read("ndim"),
  dim: read("ndim"),
  dtype: read("dtype"),
  device: read("device"),
  shape: read("shape"),
  sizes: read("shape"),
  size: (tensor, axis) => item(field(tensor, "shape"), axis),
  data_ptr: read("data"),
  IsContiguous: read("contiguous"),
  is_contiguous: read("contiguous"),
  GetDLTensorPtr: same,
  get: same,
  "operator->": same,
} satisfies Record<string, Read>;

const SEQUENCE_METHODS = {
  size: read("length"),
  begin: read("begin"),
  end: read("end"),
  "operator[]": item,
  at: item,
  front: (sequence) => item(sequence, 0),
  back: (sequence) => item(sequence, make("-", [field(sequence, "length"), 1])),
} satisfies Record<string, Read>;

/** An optional is the same term as its value. */
const OPTIONAL_METHODS = {
  has_value: read("present"),
  defined: read("present"),
  "operator bool": read("present"),
  value: same,
  "operator*": same,
  "operator->": same,
};

const TENSOR_CLASSES = ["tvm::ffi::Tensor", "tvm::ffi::TensorView", "DLTensor"];
const SEQUENCES = ["tvm::ffi::ShapeView", "std::initializer_list"];
const OPTIONALS = ["tvm::ffi::Optional", "std::optional"];
const TUPLES = ["tvm::ffi::Tuple", "std::tuple", "std::pair"];

const METHODS = new Map<string, Read>([
  ...methodsOf(TENSOR_CLASSES, TENSOR_METHODS),
  ...methodsOf(SEQUENCES, SEQUENCE_METHODS),
  ...methodsOf(OPTIONALS, OPTIONAL_METHODS),
]);

function methodsOf(classes: string[], methods: Record<string, Read>): [string, Read][] {
  return classes.flatMap((owner) =>
    Object.entries(methods).map(([name, method]): [string, Read] => [`${owner}::${name}`, method]),
  );
}

/** For a library function that only reads its object. One that `isFree` takes it as an argument. */
export function accessorOf({
  name,
  callee,
  arguments: given,
}: Call): { read: Read; isFree?: boolean } | undefined {
  const method = METHODS.get(name);
  if (method) return { read: method };
  if (!["tvm::ffi::Tuple::get", "tvm::ffi::get", "std::get"].includes(name)) return undefined;
  const index = parseInt(callee.printedTemplateArguments[0] ?? "");
  if (Number.isNaN(index) || (given[0] && !isTuple(given[0].type))) return undefined;
  return { read: (tuple) => item(tuple, index), isFree: given.length > 0 };
}

const classNameOf = oncePerDeclaration("", (declaration) => declaration.qualifiedName);

/** The qualified name of a class, without its template arguments. */
export function className({ bare }: Type): string {
  const declaration = bare.kind === "Record" ? bare.declaration : undefined;
  return declaration ? classNameOf(declaration) : "";
}

/** For `DLDataType` and `DLDevice`. */
export function recordName(type: Type): string | undefined {
  const name = className(type);
  return Object.hasOwn(RECORDS, name) ? name : undefined;
}

export function isOptional(type: Type): boolean {
  return OPTIONALS.includes(className(type));
}

export function isTuple(type: Type): boolean {
  return TUPLES.includes(className(type));
}

/** Whether a type is a tensor, or an optional or a tuple with one inside. */
export function holdsTensor(type: Type): boolean {
  if (isTensorType(type)) return true;
  return (isOptional(type) || isTuple(type)) && type.bare.templateArguments.some(holdsTensor);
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

/** A constructor that gives the same term as its one argument. */
export function isCopy({ callee, name, arguments: [source, more] }: Call): boolean {
  const owner = callee.kind === "CXXConstructor" && source && !more ? callee.parent : undefined;
  if (!owner || !source) return false;
  if (/^(DLDataType|DLDevice|DLTensor)::/.test(name)) return true;
  const ownerName = classNameOf(owner);
  if (TENSOR_CLASSES.includes(ownerName)) return isTensorType(source.type);
  if (SEQUENCES.includes(ownerName)) return SEQUENCES.includes(className(source.type));
  const isSameType = source.type.bare.equals(owner.type.bare);
  if (OPTIONALS.includes(ownerName) && !isSameType) {
    const [value] = owner.type.templateArguments;
    return (
      isTensorType(source.type) && value !== undefined && TENSOR_CLASSES.includes(className(value))
    );
  }
  if (isLibraryName(name)) return isSameType && [...OPTIONALS, ...TUPLES].includes(ownerName);
  if (!isTensorType(owner.type) || !isTensorType(source.type)) return false;
  const { definition } = callee;
  return definition ? onlyPassesOn(definition) : isSameType;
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
