import type { Schema } from "@ffi-gen/runtime/internal";
import type { FfiType } from "../../model/types.js";

const ANY: FfiType = { kind: "any" };

/** A schema has no widths, so each number takes the widest. */
const LEAVES = new Map<string, FfiType>([
  ["None", { kind: "void" }],
  ["Any", ANY],
  ["bool", { kind: "bool" }],
  ["int", { kind: "int", bits: 64, signed: true }],
  ["ffi.BigInt", { kind: "int", bits: 64, signed: true, unbounded: true }],
  ["float", { kind: "float", bits: 64 }],
  ["void*", { kind: "pointer" }],
  ["DataType", { kind: "dtype" }],
  ["Device", { kind: "device" }],
  ["DLTensor*", { kind: "tensor", view: true }],
  ["const char*", { kind: "string", raw: true }],
  ["std::string", { kind: "string", raw: false }],
  ["TVMFFIByteArray*", { kind: "bytes", raw: true }],
  ["ffi.String", { kind: "string", raw: false }],
  ["ffi.Bytes", { kind: "bytes", raw: false }],
  ["ffi.Tensor", { kind: "tensor", view: false }],
  ["ffi.Shape", { kind: "shape" }],
  ["ffi.Error", { kind: "error" }],
  ["ffi.Module", { kind: "module" }],
  ["ffi.Object", { kind: "object", typeKey: "ffi.Object", nullable: true }],
  // Containers without arguments are pointers to their objects, such as `const ArrayObj*`.
  ["ffi.Function", { kind: "function" }],
  ["ffi.Array", { kind: "array", element: ANY }],
  ["ffi.List", { kind: "list", element: ANY }],
  ["ffi.Map", { kind: "map", key: ANY, value: ANY }],
  ["ffi.Dict", { kind: "dict", key: ANY, value: ANY }],
]);

/** In the type table, but no class: their values may arrive with another tag. */
const OPAQUE_BUILT_INS = [
  "ObjectRValueRef",
  "ffi.SmallStr",
  "ffi.SmallBytes",
  "ffi.Unchanged",
  "ffi.OpaquePyObject",
];

/** Whether the runtime has its own form for this type, so that no class stands for it. */
export function isBuiltIn(typeKey: string): boolean {
  return LEAVES.has(typeKey) || OPAQUE_BUILT_INS.includes(typeKey);
}

export interface SchemaType {
  /** Holds `any` in the place of each unknown type. */
  type: FfiType;
  unknown: string[];
  /** The type keys of the classes that it mentions. */
  classes: string[];
}

export function typeOfSchema(schema: Schema, isClass: (typeKey: string) => boolean): SchemaType {
  const unknown = new Set<string>();
  const classes = new Set<string>();
  const convert = (node: Schema): FfiType => {
    const known = node.args ? genericType(node, node.args.map(convert)) : LEAVES.get(node.type);
    if (known) return known;
    if (node.args || isBuiltIn(node.type) || !isClass(node.type)) {
      unknown.add(node.type);
      return ANY;
    }
    classes.add(node.type);
    // A schema does not say whether a reference may be null.
    return { kind: "object", typeKey: node.type, nullable: true };
  };
  return { type: convert(schema), unknown: [...unknown], classes: [...classes] };
}

function genericType({ type, length }: Schema, args: FfiType[]): FfiType | undefined {
  const [first, second] = args;
  const only = args.length === 1 ? first : undefined;
  const pair = first && second && args.length === 2 ? { key: first, value: second } : undefined;
  switch (type) {
    case "Optional":
    case "std::optional":
      return only && { kind: "optional", value: only };
    case "ObjectRValueRef":
      return only;
    case "ffi.Array":
    case "std::vector":
    case "std::array":
      return only && { kind: "array", element: only, ...(length !== undefined && { length }) };
    case "ffi.List":
      return only && { kind: "list", element: only };
    case "ffi.Map":
    case "std::map":
    case "std::unordered_map":
      return pair && { kind: "map", ...pair };
    case "ffi.Dict":
      return pair && { kind: "dict", ...pair };
    case "Tuple":
    case "std::tuple":
      return { kind: "tuple", elements: args };
    case "Variant":
    case "std::variant":
      return first && { kind: "variant", options: args };
    case "Expected":
      return first && { kind: "expected", value: first };
    case "ffi.Function":
    case "std::function":
      return first && { kind: "function", signature: { parameters: args.slice(1), result: first } };
    default:
      return undefined;
  }
}
