/** What a C++ type is once it crosses the FFI, decided by its canonical declaration. */
export type FfiType =
  | { kind: "void" }
  | { kind: "bool" }
  | IntType
  | { kind: "float"; bits: 32 | 64 }
  /** `raw` is `const char*`, which ends at the first NUL. */
  | { kind: "string"; raw: boolean }
  /** `raw` is `TVMFFIByteArray*`. */
  | { kind: "bytes"; raw: boolean }
  /** `view` is `TensorView` or `DLTensor*`: borrowed for one call. */
  | { kind: "tensor"; view: boolean }
  | { kind: "dtype" }
  | { kind: "device" }
  /** `void*`. */
  | { kind: "pointer" }
  /** A stream handle, carried as a `void*` or as an `int64_t`. */
  | { kind: "stream"; carrier: "pointer" | "int" }
  | { kind: "optional"; value: FfiType }
  /** `length` is set for `std::array`. */
  | { kind: "array"; element: FfiType; length?: number }
  | { kind: "shape" }
  | { kind: "tuple"; elements: FfiType[] }
  | { kind: "map"; key: FfiType; value: FfiType }
  | { kind: "variant"; options: FfiType[] }
  | { kind: "list"; element: FfiType }
  | { kind: "dict"; key: FfiType; value: FfiType }
  /** Without `signature`, an untyped `Function`. */
  | { kind: "function"; signature?: { parameters: FfiType[]; result: FfiType } }
  | { kind: "expected"; value: FfiType }
  | { kind: "error" }
  /** `moduleKind` is the `ModuleModel.kind` of a result that is always that kind of module. */
  | { kind: "module"; moduleKind?: string }
  /**
   * A reflected object. `ffi.Object` stands for any object. `accepts` lists what else C++ converts
   * to it on the way in, through the type's own `TypeTraits`; what comes out is always the object.
   */
  | { kind: "object"; typeKey: string; nullable: boolean; accepts?: FfiType[] }
  /** A C++ enum; `name` is the `EnumModel.name` that lists its enumerators. */
  | { kind: "enum"; name: string; underlying: IntType }
  | { kind: "any" };

export interface IntType {
  kind: "int";
  bits: 8 | 16 | 32 | 64;
  signed: boolean;
  /** `ffi::BigInt`, which holds any integer. `bits` is then 64. */
  unbounded?: true;
}

/** The types directly inside one. A function's result comes before its parameters. */
export function partsOf(type: FfiType): FfiType[] {
  if ("key" in type) return [type.key, type.value];
  if ("value" in type) return [type.value];
  if ("element" in type) return [type.element];
  if ("elements" in type) return type.elements;
  if ("options" in type) return type.options;
  if (type.kind === "object") return type.accepts ?? [];
  const signature = type.kind === "function" ? type.signature : undefined;
  return signature ? [signature.result, ...signature.parameters] : [];
}
