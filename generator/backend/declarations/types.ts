import type { TensorContract } from "../../model/contract.js";
import type { FfiType } from "../../model/types.js";
import { unionKey, type Direction, type NamedUnion } from "../plan/unions.js";
import { stringLiteral } from "../text/escape.js";
import { array, call, flatten, generic, union, type Code } from "../text/layout.js";
import type { Scope } from "./symbols.js";

/** What a tensor's type can say about it, beside its rank. */
export type Property = "dtype" | "device";

/** One member of a union. Some need parentheses before `[]`, and a function also in a union. */
interface Alternative {
  code: Code;
  form?: "readonly" | "intersection" | "function";
}

/** Longer `std::array`s are typed as arrays; the runtime checks the length of both. */
const LONGEST_TUPLE = 16;

export function typeCode(
  type: FfiType,
  direction: Direction,
  scope: Scope,
  contract?: TensorContract,
): Code {
  return join(alternatives(type, direction, scope, contract));
}

/** `void` is a type only as a result. Anywhere else it is the value `null`. */
export function resultCode(
  type: FfiType,
  direction: Direction,
  scope: Scope,
  contract?: TensorContract,
): Code {
  if (type.kind === "expected") return resultCode(type.value, direction, scope, contract);
  return type.kind === "void" ? "void" : typeCode(type, direction, scope, contract);
}

/** A parameter's type without `undefined`, which a `?` says already or a default rules out. */
export function definedCode(type: FfiType, scope: Scope, contract?: TensorContract): Code {
  return join(alternatives(type, "in", scope, contract).filter(({ code }) => code !== "undefined"));
}

export function undefinedOrCode(type: FfiType, scope: Scope, contract?: TensorContract): Code {
  return join([...alternatives(type, "in", scope, contract), ...plain("undefined")]);
}

export function unionDefinition({ type, direction }: NamedUnion, scope: Scope): Code {
  return join(spelledOut(type, direction, scope));
}

function join(options: Alternative[]): Code {
  const distinct = [...new Map(options.map((option) => [flatten(option.code), option])).values()];
  const absence = ({ code }: Alternative): number => ["null", "undefined"].indexOf(flatten(code));
  distinct.sort((a, b) => absence(a) - absence(b));
  return union(
    distinct.map(({ code, form }) =>
      form === "function" && distinct.length > 1 ? ["(", code, ")"] : code,
    ),
  );
}

function plain(...codes: Code[]): Alternative[] {
  return codes.map((code) => ({ code }));
}

function alternatives(
  type: FfiType,
  direction: Direction,
  scope: Scope,
  contract?: TensorContract,
): Alternative[] {
  const named = scope.plan.unions.get(unionKey(type, direction) ?? "");
  if (!named) return spelledOut(type, direction, scope, contract);
  return type.kind === "object" && type.nullable ? plain(named.name, "null") : plain(named.name);
}

function spelledOut(
  type: FfiType,
  direction: Direction,
  scope: Scope,
  contract?: TensorContract,
): Alternative[] {
  const inward = direction === "in";
  const runtime = (taken: string, given: string): Alternative[] =>
    plain(scope.runtime(inward ? taken : given));

  switch (type.kind) {
    case "void":
      return plain("null");
    case "bool":
      return plain("boolean");
    case "int":
      if (type.bits < 64) return plain("number");
      return inward
        ? plain("number", "bigint")
        : plain(type.unbounded ? "bigint" : scope.plan.int64);
    case "float":
      return plain("number");
    case "string":
      return plain("string");
    case "bytes":
      return plain(scope.builtIn("Uint8Array"));
    case "tensor":
      return plain(tensorCode(inward ? "TensorLike" : "Tensor", scope, contract));
    case "dtype":
      return runtime("DTypeLike", "DType");
    case "device":
      return runtime("DeviceLike", "Device");
    case "pointer":
      return inward ? plain("bigint", "null") : plain("bigint");
    case "stream":
      return inward
        ? plain(scope.runtime("StreamLike"), "bigint", "number", "null")
        : plain("bigint");
    case "optional":
      return [
        ...alternatives(type.value, direction, scope, contract),
        ...(inward ? plain("null", "undefined") : plain("null")),
      ];
    case "array":
      if (type.length !== undefined && type.length <= LONGEST_TUPLE) {
        return [tuple(new Array<FfiType>(type.length).fill(type.element), direction, scope)];
      }
      return [arrayOf(alternatives(type.element, direction, scope), direction)];
    case "shape":
      return [arrayOf(inward ? plain("number", "bigint") : plain("number"), direction)];
    case "tuple":
      return [tuple(type.elements, direction, scope, contract?.elements)];
    case "map":
      return mapOf(type.key, type.value, direction, scope);
    case "variant":
      return type.options.flatMap((option) => alternatives(option, direction, scope));
    case "list":
      return [
        handle("List", [type.element], scope),
        ...(inward ? [arrayOf(alternatives(type.element, "in", scope), "in")] : []),
      ];
    case "dict":
      return [
        handle("Dict", [type.key, type.value], scope),
        ...(inward ? mapOf(type.key, type.value, "in", scope) : []),
      ];
    case "function":
      return type.signature
        ? [functionOf(type.signature, direction, scope)]
        : runtime("Callback", "NativeFunction");
    case "expected":
      return alternatives(type.value, direction, scope);
    case "error":
      return plain(scope.builtIn("Error"));
    case "module": {
      const view = inward ? undefined : scope.plan.modules.get(type.moduleKind ?? "");
      if (!view) return plain(scope.runtime("Module"));
      return [
        { code: `${scope.runtime("Module")} & ${scope.declared(view)}`, form: "intersection" },
      ];
    }
    case "object": {
      const node = scope.plan.classes.get(type.typeKey)?.node;
      const instance = node
        ? plain(scope.declared(node))
        : runtime("ObjectArgument", "ObjectValue");
      const converted = (inward && type.accepts) || [];
      return [
        ...instance,
        ...converted.flatMap((other) => alternatives(other, direction, scope)),
        ...(type.nullable ? plain("null") : []),
      ];
    }
    case "enum": {
      const node = scope.plan.enums.get(type.name);
      return plain(node?.enum?.enumerators.length ? scope.declared(node) : "number");
    }
    case "any":
      return runtime("Argument", "Value");
  }
}

function tensorCode(name: string, scope: Scope, contract: TensorContract = {}): Code {
  const fact = (property: Property): Code | undefined =>
    scope.shared?.(contract, property) ?? allowedCode(contract, property, scope);
  const facts = [
    fact("dtype"),
    contract.ranks && choice(contract.ranks.map(String)),
    fact("device"),
  ];
  const stated = facts.slice(0, facts.findLastIndex((code) => code !== undefined) + 1);
  const codes = stated.map((code, index) => code ?? (index ? "number" : scope.runtime("DType")));
  return generic(scope.runtime(name), ...codes);
}

/** Nothing if any value passes. A dtype with any number of lanes counts as two values. */
export function allowedValues(contract: TensorContract, property: Property): string[] | undefined {
  if (property === "device") return contract.devices;
  return contract.dtypes ?? contract.laneDTypes?.flatMap((name) => [name, `${name}xN`]);
}

export function allowedCode(
  contract: TensorContract,
  property: Property,
  scope: Scope,
): Code | undefined {
  const { dtypes, laneDTypes, devices } = contract;
  const names = property === "device" ? devices : (dtypes ?? laneDTypes);
  const code = names && choice(names.map(stringLiteral));
  return code && names === laneDTypes ? generic(scope.runtime("AnyLanes"), code) : code;
}

function choice(literals: string[]): Code {
  return literals.length > 0 ? union(literals) : "never";
}

function readonlyIfInward(code: Code, direction: Direction): Alternative {
  return direction === "in" ? { code: ["readonly ", code], form: "readonly" } : { code };
}

function arrayOf(element: Alternative[], direction: Direction): Alternative {
  const bare = element.length === 1 && !element[0]?.form;
  return readonlyIfInward([bare ? join(element) : ["(", join(element), ")"], "[]"], direction);
}

function tuple(
  elements: FfiType[],
  direction: Direction,
  scope: Scope,
  contracts: TensorContract[] = [],
): Alternative {
  const codes = elements.map((element, index) =>
    typeCode(element, direction, scope, contracts[index]),
  );
  return readonlyIfInward(array(codes), direction);
}

function mapOf(key: FfiType, value: FfiType, direction: Direction, scope: Scope): Alternative[] {
  const keys = typeCode(key, direction, scope);
  const values = typeCode(value, direction, scope);
  if (direction === "out") return plain(generic(scope.builtIn("Map"), keys, values));
  const map = generic(scope.builtIn("ReadonlyMap"), keys, values);
  if (!takesStrings(key)) return plain(map);
  const record = generic(scope.builtIn("Record"), "string", values);
  return plain(map, generic(scope.builtIn("Readonly"), record));
}

function takesStrings(type: FfiType): boolean {
  if (type.kind === "variant") return type.options.some(takesStrings);
  return type.kind === "string" || type.kind === "any";
}

/** A live container is typed by what it gives and, where that differs, by what it takes. */
function handle(name: string, parts: FfiType[], scope: Scope): Alternative {
  const given = parts.map((part) => typeCode(part, "out", scope));
  const taken = parts.map((part) => typeCode(part, "in", scope));
  const same = flatten(array(given)) === flatten(array(taken));
  return { code: generic(scope.runtime(name), ...given, ...(same ? [] : taken)) };
}

function functionOf(
  { parameters, result }: { parameters: FfiType[]; result: FfiType },
  direction: Direction,
  scope: Scope,
): Alternative {
  const opposite = direction === "in" ? "out" : "in";
  const list = parameters.map((type, index) => [`arg${index}: `, typeCode(type, opposite, scope)]);
  const code = [call("", ...list), " => ", resultCode(result, direction, scope)];
  return direction === "in"
    ? { code, form: "function" }
    : { code: generic(scope.runtime("NativeFunction"), code) };
}
