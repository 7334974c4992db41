// CuTe DSL prints a signature under the Python function's name, which need not be the export's:
//    when calling: `f(ts: Tuple[Tensor([n0], float32), Tensor([n0], float32)], scale: float32)`
import type { Constant, Signature } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";
import {
  itemsOf,
  readDType,
  readParameters,
  readScalar,
  readShape,
  signatureOf,
  tensor,
  tensorParts,
  tuple,
  type Typed,
  unreadable,
  VOID,
} from "./notation.js";
import { type Evidence, type Producer, stringsAfter } from "./producer.js";

const MARK = " when calling: `";
const POINTER: FfiType = { kind: "pointer" };
const NAMED_TYPES = new Map<string, FfiType>([
  ["Stream", { kind: "stream", carrier: "pointer" }],
  ["DataPointer", POINTER],
  ["CudaEvent", POINTER],
  ["CudaGraph", POINTER],
  ["CudaGraphNode", POINTER],
]);

/** A value that was fixed at compile time, and that the call must repeat. */
function readConstant(text: string): { type: FfiType; value: Constant } | undefined {
  const [, kind, value = ""] = /^(Int|Bool|Float)\((.+)\)$/.exec(text) ?? [];
  if (text === "None") return { type: { kind: "void" }, value: { kind: "none" } };
  if (kind === "Int" && /^-?\d{1,18}$/.test(value)) {
    return { type: { kind: "int", bits: 64, signed: true }, value: { kind: "int", value } };
  }
  if (kind === "Bool" && /^(True|False)$/.test(value)) {
    return { type: { kind: "bool" }, value: { kind: "bool", value: value === "True" } };
  }
  const number = value.replace("inf", "Infinity");
  if (kind !== "Float" || !/^-?(\d+(\.\d+)?(e[-+]\d+)?|Infinity)$/.test(number)) return undefined;
  return { type: { kind: "float", bits: 64 }, value: { kind: "float", value: number } };
}

export function readCuteSignature(text: string, devices?: string[]): Signature {
  const readType = (type: string): Typed => {
    const parts = tensorParts(type);
    if (parts) {
      const layout = { dtypes: [readDType(parts.dtype)], ...readShape(parts.extents) };
      return tensor({ ...layout, ...(devices && { devices }) }, true);
    }
    const elements = itemsOf(type, "Tuple[");
    if (elements) return tuple(elements.map(readType));
    if (itemsOf(type, "Shape(")) return { type: { kind: "shape" } };
    const named = NAMED_TYPES.get(type) ?? readConstant(type)?.type;
    return named ? { type: named } : (readScalar(type) ?? unreadable("the type", type));
  };
  const parameters = readParameters(text, (type) => {
    const value = readConstant(type)?.value;
    return { ...readType(type), ...(value && { default: { text: type, value } }) };
  });
  return signatureOf(parameters, VOID);
}

/** The probe calls the export, so a hand-written C function beside the kernels must not pass. */
function isCuteExport(name: string, { library, exports, text }: Evidence): boolean {
  const internal = library.functions.filter((each) => each.startsWith("__cute_internal_"));
  if (internal.length > 0) return internal.includes(`__cute_internal_${name}_cuda_init`);
  // With export_only_tvm_ffi_symbols, only the numbers tell.
  const signatures = stringsAfter(MARK, text).filter((each) => !each.startsWith("module_init("));
  return signatures.length >= exports.length;
}

export const cute: Producer = (name, evidence) => {
  if (!isCuteExport(name, evidence)) return undefined;
  const devices = stringsAfter(", expected device_type=", evidence.text);
  return {
    producer: "CuTe DSL",
    probe: { kind: "count", name },
    read([message = ""]) {
      const [, text = ""] =
        /^Expects \d+ parameters when calling: `(.*)`$/s.exec(message) ??
        unreadable("the error message", message);
      return readCuteSignature(text, devices.length === 1 ? devices : undefined);
    },
  };
};
