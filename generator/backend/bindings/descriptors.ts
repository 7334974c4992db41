import type { Callable, Constant, Parameter } from "../../model/model.js";
import type { FfiType, IntType } from "../../model/types.js";
import type { EmitOptions } from "../options.js";
import { defaultOf } from "../plan/parameters.js";
import { stringLiteral } from "../text/escape.js";
import { literalKey, parameterNames } from "../text/identifiers.js";
import { array, call, object, type Code } from "../text/layout.js";

/** What a descriptor depends on, beside the model. */
export interface Context {
  int64: EmitOptions["int64"];
  /** By kind: the variable that holds the function that views a module. */
  moduleViews: ReadonlyMap<string, string>;
}

/** The runtime's description of a signature, in terms of `t`. */
export function signatureDescriptor({ signature, threadSafe }: Callable, context: Context): Code {
  if (signature === "packed") return threadSafe ? "t.threadSafe(t.packed)" : "t.packed";
  const names = parameterNames(signature.parameters.map(({ name }) => name));
  const parameters = signature.parameters.map((parameter, index) => [
    `${names[index]}: `,
    parameterDescriptor(parameter, context),
  ]);
  const contracts = signature.parameters.flatMap(({ contract }, index) =>
    contract ? [[`${names[index]}: `, literal(contract)]] : [],
  );
  return call(
    "t.fn",
    object(parameters),
    typeDescriptor(signature.result, true, context),
    ...options({
      threadSafe: threadSafe && "true",
      contracts: contracts.length > 0 && object(contracts),
    }),
  );
}

function parameterDescriptor(parameter: Parameter, context: Context): Code {
  const { type } = parameter;
  const codec = typeDescriptor(type, false, context);
  const value = defaultOf(parameter);
  if (value) return call("t.withDefault", codec, constant(value, type));
  return parameter.default && type.kind === "optional" ? call("t.required", codec) : codec;
}

/** What a caller would pass. For an `Any`, a `Scalar` says which C++ type it has. */
function constant(value: Constant, type: FfiType): Code {
  if (type.kind === "optional") return constant(value, type.value);
  const exact = (kind: string, code: string): Code =>
    type.kind === "any" ? call(`ffi.Scalar.${kind}`, code) : code;
  switch (value.kind) {
    case "none":
      return "null";
    case "bool":
      return String(value.value);
    case "int": {
      const number = Number(value.value);
      return Number.isSafeInteger(number) || type.kind === "float"
        ? String(number)
        : `${BigInt(value.value)}n`;
    }
    case "float": {
      const number = Number(value.value);
      // Not NaN or Infinity, since the SDK may export functions of those names.
      const unbounded = Number.isNaN(number) ? "0 / 0" : `${Math.sign(number)} / 0`;
      const finite = Object.is(number, -0) ? "-0" : String(number);
      return exact("float", Number.isFinite(number) ? finite : unbounded);
    }
    case "string":
      return stringLiteral(value.value);
    case "dtype":
    case "device":
      return exact(value.kind, stringLiteral(value.value));
  }
}

/** `outOnly` is set where no value of the type ever goes to native code. */
export function typeDescriptor(type: FfiType, outOnly: boolean, context: Context): Code {
  const of = (part: FfiType): Code => typeDescriptor(part, outOnly, context);
  const shared = (part: FfiType): Code => typeDescriptor(part, false, context);
  switch (type.kind) {
    case "void":
    case "bool":
    case "dtype":
    case "device":
    case "pointer":
    case "shape":
    case "error":
    case "tensor":
    case "any":
      return `t.${type.kind}`;
    case "int":
      if (type.unbounded) return "t.bigint";
      return integer(type) + (type.bits === 64 && context.int64 === "number" ? "Number" : "");
    case "float":
      return `t.float${type.bits}`;
    case "string":
      return type.raw ? "t.cString" : "t.string";
    case "bytes":
      return type.raw ? "t.bytesPointer" : "t.bytes";
    case "module": {
      const view = context.moduleViews.get(type.moduleKind ?? "");
      return view ? `t.moduleOf(() => ${view})` : "t.module";
    }
    case "stream":
      return type.carrier === "int" ? "t.streamInt" : "t.stream";
    case "optional":
      return call("t.optional", of(type.value));
    case "expected":
      return call("t.expected", of(type.value));
    case "array":
      return type.length === undefined
        ? call("t.array", of(type.element))
        : call("t.array", of(type.element), String(type.length));
    case "list":
      return call("t.list", shared(type.element));
    case "tuple":
      return call("t.tuple", ...type.elements.map(of));
    case "variant":
      return call("t.variant", ...type.options.map(of));
    case "map":
      return call("t.map", of(type.key), of(type.value));
    case "dict":
      return call("t.dict", shared(type.key), shared(type.value));
    case "function":
      return type.signature
        ? call(
            "t.callback",
            array(type.signature.parameters.map(shared)),
            shared(type.signature.result),
          )
        : "t.function";
    case "object": {
      const instance = `t.${type.nullable ? "nullable" : "object"}(${stringLiteral(type.typeKey)})`;
      if (outOnly || !type.accepts?.length) return instance;
      return call("t.variant", instance, ...type.accepts.map(of));
    }
    case "enum":
      return `t.enum(${integer(type.underlying)})`;
  }
}

function integer({ bits, signed }: IntType): string {
  return `t.${signed ? "int" : "uint"}${bits}`;
}

/** Plain data from the model, as code. */
export function literal(value: unknown): Code {
  if (typeof value === "string") return stringLiteral(value);
  if (Array.isArray(value)) return array(value.map(literal));
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  return object(entries.map(([key, member]) => [literalKey(key), ": ", literal(member)]));
}

export type Properties = Record<string, Code | false | undefined>;

/** An object literal of the properties that have a value. */
export function properties(values: Properties): Code {
  return object(Object.entries(values).flatMap(([key, code]) => (code ? [[key, ": ", code]] : [])));
}

/** A last argument, unless it would be empty. */
export function options(values: Properties): Code[] {
  return Object.values(values).some(Boolean) ? [properties(values)] : [];
}
