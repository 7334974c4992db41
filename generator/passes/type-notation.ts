import type { FfiType } from "../model/types.js";
import { didYouMean } from "../support/suggestion.js";

const MAX_DEPTH = 32;

const LEAVES = new Map<string, FfiType>([
  ["void", { kind: "void" }],
  ["bool", { kind: "bool" }],
  ...([8, 16, 32, 64] as const).flatMap((bits): [string, FfiType][] => [
    [`int${bits}`, { kind: "int", bits, signed: true }],
    [`uint${bits}`, { kind: "int", bits, signed: false }],
  ]),
  ["bigint", { kind: "int", bits: 64, signed: true, unbounded: true }],
  ["float32", { kind: "float", bits: 32 }],
  ["float64", { kind: "float", bits: 64 }],
  ["string", { kind: "string", raw: false }],
  ["bytes", { kind: "bytes", raw: false }],
  ["pointer", { kind: "pointer" }],
  ["stream", { kind: "stream", carrier: "pointer" }],
  ["Tensor", { kind: "tensor", view: false }],
  ["DType", { kind: "dtype" }],
  ["Device", { kind: "device" }],
  ["Shape", { kind: "shape" }],
  ["Function", { kind: "function" }],
  ["Module", { kind: "module" }],
  ["Any", { kind: "any" }],
]);

type Arguments = [FfiType, ...FfiType[]];

/** `count` is absent where any number of arguments will do. */
const GENERICS = new Map<string, { count?: number; make(types: Arguments): FfiType }>([
  ["Optional", { count: 1, make: ([value]) => ({ kind: "optional", value }) }],
  ["Array", { count: 1, make: ([element]) => ({ kind: "array", element }) }],
  ["List", { count: 1, make: ([element]) => ({ kind: "list", element }) }],
  ["Map", { count: 2, make: ([key, value = key]) => ({ kind: "map", key, value }) }],
  ["Dict", { count: 2, make: ([key, value = key]) => ({ kind: "dict", key, value }) }],
  ["Tuple", { make: (elements) => ({ kind: "tuple", elements }) }],
  ["Variant", { make: (options) => ({ kind: "variant", options }) }],
]);

export class TypeNotationError extends Error {
  readonly remedy: string;

  constructor(message: string, remedy = "docs/config.md lists the types.") {
    super(message);
    this.remedy = remedy;
  }
}

/** Reads `Map<string, Array<demo.Node>>` or `(int32) => bool`. `named` holds the library's types. */
export function parseType(text: string, named: ReadonlyMap<string, FfiType>): FfiType {
  const tokens: string[] = text.match(/=>|[<>(),]|[^\s<>(),=]+|=/g) ?? [];

  function accept(token: string): boolean {
    return tokens[0] === token && tokens.shift() !== undefined;
  }

  function expect(token: string): void {
    if (!accept(token)) throw unexpected(`"${token}"`);
  }

  function unexpected(wanted: string): TypeNotationError {
    const found = tokens[0] === undefined ? "the end" : `"${tokens[0]}"`;
    return new TypeNotationError(`expected ${wanted} but found ${found}`);
  }

  function list(close: string, depth: number): Arguments {
    const types: Arguments = [type(depth)];
    while (accept(",")) types.push(type(depth));
    expect(close);
    return types;
  }

  function moduleOfKind(): FfiType {
    const kind = tokens.shift() ?? "";
    expect(">");
    const name = `Module<${kind}>`;
    const found = named.get(name);
    if (found) return found;
    const remedy = didYouMean(name, named.keys()) ?? "Declare it under `modules` in the config.";
    throw new TypeNotationError(`there is no module of kind "${kind}"`, remedy);
  }

  function type(depth: number): FfiType {
    if (depth > MAX_DEPTH) throw new TypeNotationError(`nested deeper than ${MAX_DEPTH} levels`);
    if (accept("(")) {
      const parameters = accept(")") ? [] : list(")", depth + 1);
      expect("=>");
      return { kind: "function", signature: { parameters, result: type(depth + 1) } };
    }
    const name = tokens[0];
    if (name === undefined || /^[<>),=]/.test(name)) throw unexpected("a type");
    tokens.shift();
    if (name === "Module" && accept("<")) return moduleOfKind();
    const generic = GENERICS.get(name);
    if (generic) {
      expect("<");
      const types = list(">", depth + 1);
      if (types.length === (generic.count ?? types.length)) return generic.make(types);
      throw new TypeNotationError(`${name} takes ${generic.count} type argument(s)`);
    }
    const found = LEAVES.get(name) ?? named.get(name);
    if (found) return found;
    const known = [...LEAVES.keys(), ...GENERICS.keys(), ...named.keys()];
    throw new TypeNotationError(`"${name}" is not a type`, didYouMean(name, known));
  }

  const parsed = type(0);
  if (tokens.length > 0) throw unexpected("the end");
  return parsed;
}

/** The inverse of `parseType`, for showing a model to a reader. */
export function formatType(type: FfiType): string {
  const generic = (name: string, ...types: FfiType[]): string =>
    `${name}<${types.map(formatType).join(", ")}>`;
  const capitalized = type.kind.charAt(0).toUpperCase() + type.kind.slice(1);
  switch (type.kind) {
    case "int":
      return type.unbounded ? "bigint" : `${type.signed ? "int" : "uint"}${type.bits}`;
    case "float":
      return `float${type.bits}`;
    case "dtype":
      return "DType";
    case "optional":
    case "expected":
      return generic(capitalized, type.value);
    case "array":
    case "list":
      return generic(capitalized, type.element);
    case "map":
    case "dict":
      return generic(capitalized, type.key, type.value);
    case "tuple":
      return generic(capitalized, ...type.elements);
    case "variant":
      return generic(capitalized, ...type.options);
    case "function": {
      if (!type.signature) return capitalized;
      const { parameters, result } = type.signature;
      return `(${parameters.map(formatType).join(", ")}) => ${formatType(result)}`;
    }
    case "object":
      return type.typeKey;
    case "enum":
      return type.name;
    case "module":
      return type.moduleKind === undefined ? "Module" : `Module<${type.moduleKind}>`;
    default:
      return LEAVES.has(type.kind) ? type.kind : capitalized;
  }
}
