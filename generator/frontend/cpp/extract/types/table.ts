import type { Type } from "../../clang/index.js";
import type { FfiType, IntType } from "../../../../model/types.js";

/** How a rule reads the type that it was found for. */
export interface TypeParts {
  type: Type;
  /** Resolves one template argument. */
  argument(index: number): FfiType;
  arguments(): FfiType[];
  /** Resolves the function type that is the first template argument. */
  signature(): FfiType;
  /** Resolves the `Object` subclass that is the first template argument. */
  object(nullable: boolean): FfiType;
}

type Rule = FfiType | ((parts: TypeParts) => FfiType);

const ANY: FfiType = { kind: "any" };
const array: Rule = (t) => ({ kind: "array", element: t.argument(0) });
const map: Rule = (t) => ({ kind: "map", key: t.argument(0), value: t.argument(1) });
const tuple: Rule = (t) => ({ kind: "tuple", elements: t.arguments() });
const variant: Rule = (t) => ({ kind: "variant", options: t.arguments() });
const optional: Rule = (t) => {
  const value = t.argument(0);
  return {
    kind: "optional",
    value: value.kind === "object" ? { ...value, nullable: false } : value,
  };
};

/** Classes, by the qualified name of their canonical declaration. */
export const CLASS_RULES = rules<Rule>({
  "tvm::ffi::Any": ANY,
  "tvm::ffi::AnyView": ANY,
  "tvm::ffi::StrictBool": { kind: "bool" },
  "tvm::ffi::BigInt": { kind: "int", bits: 64, signed: true, unbounded: true },
  "tvm::ffi::String": { kind: "string", raw: false },
  "tvm::ffi::Bytes": { kind: "bytes", raw: false },
  "tvm::ffi::TensorView": { kind: "tensor", view: true },
  DLDataType: { kind: "dtype" },
  DLDevice: { kind: "device" },
  "tvm::ffi::Optional": optional,
  "tvm::ffi::Array": array,
  "tvm::ffi::Tuple": tuple,
  "tvm::ffi::Map": map,
  "tvm::ffi::Variant": variant,
  "tvm::ffi::List": (t) => ({ kind: "list", element: t.argument(0) }),
  "tvm::ffi::Dict": (t) => ({ kind: "dict", key: t.argument(0), value: t.argument(1) }),
  "tvm::ffi::TypedFunction": (t) => t.signature(),
  "tvm::ffi::Expected": (t) => ({ kind: "expected", value: t.argument(0) }),
  "tvm::ffi::RValueRef": (t) => t.argument(0),
  "tvm::ffi::ObjectPtr": (t) => t.object(true),
  "tvm::ffi::Arc": (t) => t.object(false),
  "std::basic_string": { kind: "string", raw: false },
  "std::optional": optional,
  "std::vector": array,
  "std::array": (t) => ({
    kind: "array",
    element: t.argument(0),
    length: Number(t.type.declaration?.templateArguments[1]),
  }),
  "std::tuple": tuple,
  "std::map": map,
  "std::unordered_map": map,
  "std::variant": variant,
  "std::function": (t) => t.signature(),
});

/** Pointers, by the qualified name of the class that they point to. */
export const POINTER_RULES = rules<FfiType>({
  DLTensor: { kind: "tensor", view: true },
  TVMFFIByteArray: { kind: "bytes", raw: true },
  CUstream_st: { kind: "stream", carrier: "pointer" },
  ihipStream_t: { kind: "stream", carrier: "pointer" },
});

/** Aliases of `void*` that say what it holds. */
export const STREAM_ALIASES = new Set(["TVMStreamHandle", "TVMFFIStreamHandle"]);

/** Objects that are values of their own in the model, by type key. */
export const OBJECT_RULES = rules<FfiType>({
  "ffi.Tensor": { kind: "tensor", view: false },
  "ffi.Shape": { kind: "shape" },
  "ffi.Function": { kind: "function" },
  "ffi.Module": { kind: "module" },
  "ffi.Error": { kind: "error" },
  "ffi.String": { kind: "string", raw: false },
  "ffi.Bytes": { kind: "bytes", raw: false },
  "ffi.Array": { kind: "array", element: ANY },
  "ffi.List": { kind: "list", element: ANY },
  "ffi.Map": { kind: "map", key: ANY, value: ANY },
  "ffi.Dict": { kind: "dict", key: ANY, value: ANY },
});

/** What a hand-written `TypeTraits` stores, by the enumerator in its `field_static_type_index`. */
export const TYPE_INDEX_RULES = rules<FfiType>({
  kTVMFFIBool: { kind: "bool" },
  kTVMFFIInt: { kind: "int", bits: 64, signed: true },
  kTVMFFIFloat: { kind: "float", bits: 64 },
  kTVMFFIOpaquePtr: { kind: "pointer" },
  kTVMFFIDataType: { kind: "dtype" },
  kTVMFFIDevice: { kind: "device" },
  kTVMFFIDLTensorPtr: { kind: "tensor", view: true },
  ...Object.fromEntries(
    [...OBJECT_RULES].map(([key, type]) => [`kTVMFFI${key.slice("ffi.".length)}`, type]),
  ),
  kTVMFFIStr: { kind: "string", raw: false },
});

/** Built-in types, by libclang's name for their kind. Integers go by `integerType`. */
export const BUILTIN_RULES = rules<FfiType>({
  Void: { kind: "void" },
  NullPtr: { kind: "void" },
  Bool: { kind: "bool" },
  Float: { kind: "float", bits: 32 },
  Double: { kind: "float", bits: 64 },
  LongDouble: { kind: "float", bits: 64 },
});

const SIGNED = new Set("Char_S SChar WChar Short Int Long LongLong".split(" "));
const UNSIGNED = new Set("Bool Char_U UChar Char16 Char32 UShort UInt ULong ULongLong".split(" "));

export function integerType({ kind, size }: Type): IntType | undefined {
  if (!SIGNED.has(kind) && !UNSIGNED.has(kind)) return undefined;
  return { kind: "int", bits: (size * 8) as IntType["bits"], signed: SIGNED.has(kind) };
}

function rules<T>(table: Record<string, T>): ReadonlyMap<string, T> {
  return new Map(Object.entries(table));
}
