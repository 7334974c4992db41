// The Python-like notation in which compilers print signatures.
import { parseDType } from "@ffi-gen/runtime/internal";
import type { TensorContract } from "../../../model/contract.js";
import type { Parameter, Signature } from "../../../model/model.js";
import type { FfiType, IntType } from "../../../model/types.js";

/** A type, with what is known of the tensors in it. */
export type Typed = Pick<Parameter, "type" | "contract">;

/** Text, or bytes, that a reader does not understand. Its function stays untyped. */
export class Unreadable extends Error {}

export function unreadable(what: string, text?: string): never {
  const shown = text !== undefined && text.length > 80 ? `${text.slice(0, 80)}…` : text;
  throw new Unreadable(shown === undefined ? what : `${what} ${JSON.stringify(shown)}`);
}

/** The result of `read`, or the reason why there is none. */
export function tryReading<T>(read: () => T): T | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

const MAX_DEPTH = 64;

/** Splits at the commas that are outside all brackets. A trailing comma is allowed. */
export function splitList(text: string): string[] {
  const items: string[] = [];
  const closers: string[] = [];
  let start = 0;
  for (const { 0: mark, index } of text.matchAll(/[()[\],]/g)) {
    if (mark === "(" || mark === "[") {
      if (closers.push(mark === "(" ? ")" : "]") > MAX_DEPTH) unreadable("too deep a nesting");
    } else if (mark !== ",") {
      if (closers.pop() !== mark) unreadable("unbalanced brackets in", text);
    } else if (closers.length === 0) {
      items.push(text.slice(start, index).trim());
      start = index + 1;
    }
  }
  if (closers.length > 0) unreadable("unbalanced brackets in", text);
  if (items.includes("")) unreadable("an empty item in", text);
  const last = text.slice(start).trim();
  return last === "" ? items : [...items, last];
}

/** The items of `<opening>a, b<closing>`, or undefined if the text has another form. */
export function itemsOf(text: string, opening: string): string[] | undefined {
  const closing = opening.endsWith("[") ? "]" : ")";
  if (!text.startsWith(opening) || !text.endsWith(closing)) return undefined;
  return splitList(text.slice(opening.length, -1));
}

/** Reads `name(a: type, b: type)`. */
export function readParameters(text: string, readType: (text: string) => Typed): Parameter[] {
  const items = itemsOf(text.slice(text.indexOf("(")), "(") ?? unreadable("the signature", text);
  return items.map((item) => {
    const [, name, type = ""] = /^(.*?): (.+)$/s.exec(item) ?? unreadable("the parameter", item);
    return { ...(name && { name }), ...readType(type) };
  });
}

export function readScalar(name: string): Typed | undefined {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(name) ?? [];
  if (bits)
    return { type: { kind: "int", bits: Number(bits) as IntType["bits"], signed: !unsigned } };
  if (name === "bool") return { type: { kind: "bool" } };
  if (name === "handle") return { type: { kind: "pointer" } };
  // Every float crosses as a double.
  if (!/^(b?float16|float32|float64)$/.test(name)) return undefined;
  return { type: { kind: "float", bits: name === "float64" ? 64 : 32 } };
}

export function readDType(name: string): string {
  return parseDType(name) ? name : unreadable("the dtype", name);
}

/** Each extent is a constant, a variable, or else an expression, which a contract cannot hold. */
export function readShape(extents: string[]): TensorContract {
  const sizes = extents.map((text) => {
    const [, bare, wrapped] = /^(?:(\d{1,15})|T\.int\d+\((\d{1,15})\))$/.exec(text) ?? [];
    if (bare ?? wrapped) return Number(bare ?? wrapped);
    return /^[A-Za-z_]\w*$/.test(text) ? text : undefined;
  });
  return shapeContract(sizes);
}

export function shapeContract(sizes: (number | string | undefined)[]): TensorContract {
  const extents = sizes.flatMap((size, axis) => (size === undefined ? [] : [{ axis, size }]));
  return { ranks: [sizes.length], ...(extents.length > 0 && { extents }) };
}

/** Reads `Tensor([n, 32], float32)`, as TVM and CuTe DSL print it. */
export function tensorParts(text: string): { extents: string[]; dtype: string } | undefined {
  const items = itemsOf(text, "Tensor(");
  if (!items) return undefined;
  const [shape = "", dtype = ""] = items;
  const extents = items.length === 2 ? itemsOf(shape, "[") : undefined;
  return { extents: extents ?? unreadable("the tensor", text), dtype };
}

export function tensor(contract: TensorContract, view: boolean): Typed {
  return { type: { kind: "tensor", view }, ...(Object.keys(contract).length > 0 && { contract }) };
}

export function tuple(elements: Typed[]): Typed {
  const type: FfiType = { kind: "tuple", elements: elements.map((each) => each.type) };
  if (!elements.some(({ contract }) => contract)) return { type };
  return { type, contract: { elements: elements.map(({ contract }) => contract ?? {}) } };
}

export function signatureOf(parameters: Parameter[], { type, contract }: Typed): Signature {
  return { parameters, result: type, ...(contract && { resultContract: contract }) };
}

export const VOID: Typed = { type: { kind: "void" } };
export const ANY: Typed = { type: { kind: "any" } };
