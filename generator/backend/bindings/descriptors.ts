import type { TensorContract } from "../../model/contract.js";
import type { Callable } from "../../model/model.js";
import type { FfiType, IntType } from "../../model/types.js";
import type { EmitOptions } from "../options.js";
import { stringLiteral } from "../text/escape.js";
import { parameterNames } from "../text/identifiers.js";
import { array, call, object, type Code } from "../text/layout.js";

export type Int64 = EmitOptions["int64"];

/** The runtime's description of a signature, in terms of `t`. */
export function signatureDescriptor({ signature }: Callable, int64: Int64): Code {
  if (signature === "packed") return "t.packed";
  const names = parameterNames(signature.parameters.map(({ name }) => name));
  const parameters = signature.parameters.map(({ type, contract }, index) => [
    `${names[index]}: `,
    typeDescriptor(type, false, int64, contract),
  ]);
  return call("t.fn", object(parameters), typeDescriptor(signature.result, true, int64));
}

/** `outOnly` is set where no value of the type ever goes to native code. */
export function typeDescriptor(
  type: FfiType,
  outOnly: boolean,
  int64: Int64,
  contract?: TensorContract,
): Code {
  const of = (part: FfiType): Code => typeDescriptor(part, outOnly, int64);
  const shared = (part: FfiType): Code => typeDescriptor(part, false, int64);
  switch (type.kind) {
    case "void":
    case "bool":
    case "dtype":
    case "device":
    case "pointer":
    case "shape":
    case "error":
    case "module":
    case "any":
      return `t.${type.kind}`;
    case "int":
      return integer(type) + (type.bits === 64 && int64 === "number" ? "Number" : "");
    case "float":
      return `t.float${type.bits}`;
    case "string":
      return type.raw ? "t.cString" : "t.string";
    case "bytes":
      return type.raw ? "t.bytesPointer" : "t.bytes";
    case "tensor":
      // The callee checks a contract that was read from its code. Nobody else checks a stated one.
      return contract?.stated ? call("t.tensorOf", contractDescriptor(contract)) : "t.tensor";
    case "stream":
      return type.carrier === "int" ? "t.streamInt" : "t.stream";
    case "optional":
      return call("t.optional", typeDescriptor(type.value, outOnly, int64, contract));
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

function contractDescriptor({ dtypes, ranks, devices, contiguous }: TensorContract): Code {
  return properties({
    dtypes: dtypes && array(dtypes.map(stringLiteral)),
    ranks: ranks && array(ranks.map(String)),
    devices: devices && array(devices.map(stringLiteral)),
    contiguous: contiguous && "true",
  });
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
