import type { Cursor, Type } from "../clang/index.js";
import { DEVICE_TYPES, parseDType } from "@ffi-gen/runtime/internal";
import type {
  MatcherDescription,
  MatcherRole,
  Matchers,
  SymbolRole,
} from "../../../model/matcher.js";
import { pathsBelow, type Path } from "../extract/syntax/paths.js";
import { resolveCall, unwrap, wrappedBy, type Call } from "./calls.js";
import { isScalar } from "./conversions.js";
import type { Expressions } from "./expressions.js";
import { className, isTensorType, recordName } from "./tensor-api.js";
import { allOf, anyOf, equalRecords, field, item, make, type Term } from "./terms.js";

interface Method<Role> {
  role: Role;
  matcher: MatcherDescription;
}

/** As clang prints them on the platforms that we support. */
const BUILTIN_DTYPES = {
  "signed char": "int8",
  short: "int16",
  int: "int32",
  long: "int64",
  "long long": "int64",
  "unsigned char": "uint8",
  "unsigned short": "uint16",
  "unsigned int": "uint32",
  "unsigned long": "uint64",
  "unsigned long long": "uint64",
  float: "float32",
  double: "float64",
};

/** Reads calls of the matcher classes that the config describes, in place of their bodies. */
export class MatcherCalls {
  /** By qualified name. */
  readonly #methods = new Map<string, Method<MatcherRole>>();
  readonly #symbolMethods = new Map<string, Method<SymbolRole>>();
  readonly #symbolClasses = new Set<string>();

  constructor(matchers: Matchers) {
    for (const [name, matcher] of Object.entries(matchers)) {
      for (const [method, role] of Object.entries(matcher.methods)) {
        this.#methods.set(`${name}::${method}`, { role, matcher });
      }
      for (const symbol of matcher.symbols?.classes ?? []) {
        this.#symbolClasses.add(symbol);
        for (const [method, role] of Object.entries(matcher.symbols?.methods ?? {})) {
          this.#symbolMethods.set(`${symbol}::${method}`, { role, matcher });
        }
      }
    }
  }

  isSymbol(type: Type): boolean {
    return this.#symbolClasses.size > 0 && this.#symbolClasses.has(className(type));
  }

  /** What a symbol's `get` method returns; `undefined` for any other call. */
  valueOf({ name, callee }: Call, symbol: Term): Term | undefined {
    if (this.#symbolMethods.get(name)?.role !== "get") return undefined;
    return valueOfSymbol(symbol, callee.resultType);
  }

  /** What is true once a call in `definition` has returned; `undefined` if it is not described. */
  conditionOf(call: Call, expressions: Expressions, definition: Cursor): Term | undefined {
    const method = this.#methods.get(call.name);
    if (method) return allOf(this.#chainCondition(call, method, expressions));
    const role = this.#symbolMethods.get(call.name)?.role;
    if (role === undefined) return undefined;
    const symbol = expressions.read(call.object);
    const [value] = call.arguments;
    if (role === "set" && value) {
      return allOf(equals(value.type, valueOfSymbol(symbol, value.type), expressions.read(value)));
    }
    return role === "options" ? allOf(this.#optionsCondition(call, symbol, definition)) : 1;
  }

  #chainCondition(
    last: Call,
    { role, matcher }: Method<MatcherRole>,
    expressions: Expressions,
  ): Term {
    // Without a `verify` method, each method checks at once.
    if (role !== "verify" && Object.values(matcher.methods).includes("verify")) return 1;
    const links = this.#chainOf(last) ?? [];
    const roleOf = ({ name }: Call): MatcherRole | undefined => this.#methods.get(name)?.role;
    const subject = links
      .filter((link) => link === last || roleOf(link) === "tensor")
      .flatMap((link) =>
        /^(tensor|verify)$/.test(roleOf(link) ?? "") ? link.arguments.slice(0, 1) : [],
      )
      .findLast(({ type }) => isTensorType(type));
    if (!subject) return 1;
    const tensor = expressions.read(subject);
    const isDense =
      role === "verify" && matcher.contiguous && !links.some((link) => roleOf(link) === "strides");
    return allOf(
      ...links.map((link) => this.#linkCondition(link, tensor, expressions)),
      isDense ? field(tensor, "contiguous") : 1,
    );
  }

  /** From the call that makes the matcher on. A stored matcher may have been changed unseen. */
  #chainOf(call: Call): Call[] | undefined {
    if (!this.#methods.has(call.name)) return undefined;
    if (!call.object)
      return call.callee.kind === "CXXMethod" && !call.callee.isStaticMethod ? undefined : [call];
    const object = unwrap(call.object);
    const previous = object.kind === "CallExpr" ? resolveCall(object) : undefined;
    const isCopy =
      previous?.arguments[0] && className(previous.arguments[0].type) === className(object.type);
    const earlier = previous && !isCopy ? this.#chainOf(previous) : undefined;
    return earlier && [...earlier, call];
  }

  #linkCondition(link: Call, tensor: Term, expressions: Expressions): Term {
    const method = this.#methods.get(link.name);
    const given = link.arguments[0] && this.#operandOf(link.arguments[0]);
    const isList =
      given && !recordName(given.type) && (given.kind === "InitListExpr" || isEmptyList(given));
    const listed = isList ? given.children : undefined;
    const matches = (actual: Term, node: Cursor | undefined, kind: string): Term => {
      const operand = node && this.#operandOf(node);
      if (!operand) return 1;
      const value = expressions.read(operand);
      if (!this.isSymbol(operand.type)) return matchesValue(actual, kind, value, operand.type);
      const held = kind === "size" ? item(field(value, "shape"), 0) : field(value, kind);
      return kind === "size"
        ? make("==", [actual, held])
        : equalRecords(kind === "dtype" ? "DLDataType" : "DLDevice", actual, held);
    };
    switch (method?.role) {
      case "shape": {
        const sizes = listed ?? (link.arguments.length > 1 ? link.arguments : undefined);
        if (!sizes) return 1;
        const extents = sizes.map((size, axis) =>
          matches(item(field(tensor, "shape"), axis), size, "size"),
        );
        return allOf(make("==", [field(tensor, "ndim"), sizes.length]), ...extents);
      }
      case "rank":
        return matches(field(tensor, "ndim"), given, "size");
      case "contiguous":
        return link.arguments.length === 0 ? field(tensor, "contiguous") : 1;
      case "dtype":
      case "device": {
        const actual = field(tensor, method.role);
        const choices = listed ?? link.arguments;
        return allOf(
          isAmong(tensor, templateOptions(link, method.matcher)),
          choices.length > 0
            ? anyOf(...choices.map((each) => matches(actual, each, method.role)))
            : 1,
        );
      }
      default:
        return 1;
    }
  }

  /** The value, symbol or list inside the conversions to a matcher's own parameter types. */
  #operandOf(node: Cursor): Cursor | undefined {
    const { type } = node;
    if (
      node.kind === "InitListExpr" ||
      isScalar(type.bare) ||
      recordName(type) ||
      this.isSymbol(type)
    )
      return node;
    if (isEmptyList(node)) return node;
    const [only, more] = node.referenced?.kind === "CXXConstructor" ? node.arguments : [];
    const inner = wrappedBy(node) ?? (more ? undefined : only);
    return inner && this.#operandOf(inner);
  }

  /** Later options replace earlier ones, so the symbol may take any that the function gives it. */
  #optionsCondition(call: Call, symbol: Term, definition: Cursor): Term {
    const variable = call.object && unwrap(call.object).referenced;
    if (variable?.kind !== "VarDecl" || variable.type.canonical.kind !== "Record") return 1;
    const choices: Term[] = [];
    for (const use of pathsBelow(definition)) {
      if (use.node.kind !== "DeclRefExpr" || !variable.equals(use.node.referenced)) continue;
      const user = this.#describedCallAround(use);
      const method = user && (this.#methods.get(user.name) ?? this.#symbolMethods.get(user.name));
      if (!user || !method) return 1;
      const options = templateOptions(user, method.matcher);
      if (options.length > 0 || method.role === "options") choices.push(isAmong(symbol, options));
    }
    return anyOf(...choices);
  }

  #describedCallAround({ up }: Path): Call | undefined {
    const call = up?.node.kind === "CallExpr" ? resolveCall(up.node) : undefined;
    if (call && (this.#methods.has(call.name) || this.#symbolMethods.has(call.name))) return call;
    const isConversion = call
      ? call.callee.kind === "CXXConstructor"
      : /^(Unexposed|Paren|MemberRef)Expr$/.test(up?.node.kind ?? "");
    return up && isConversion ? this.#describedCallAround(up) : undefined;
  }
}

function isEmptyList({ kind, type, children }: Cursor): boolean {
  return (
    kind === "CallExpr" && children.length === 0 && className(type) === "std::initializer_list"
  );
}

function valueOfSymbol(symbol: Term, type: Type): Term {
  const record = recordName(type);
  if (record) return field(symbol, record === "DLDataType" ? "dtype" : "device");
  return isScalar(type.bare) ? item(field(symbol, "shape"), 0) : null;
}

/** A negative size stands for any size. */
function equals(type: Type, actual: Term, value: Term): Term {
  const record = recordName(type);
  return record
    ? equalRecords(record, actual, value)
    : anyOf(make("<", [value, 0]), make("==", [actual, value]));
}

/** A device may be given by its type alone, or with a negative index for any index. */
function matchesValue(actual: Term, kind: string, value: Term, type: Type): Term {
  const record = recordName(type);
  if (kind !== "device")
    return (kind === "dtype") === (record !== undefined) ? equals(type, actual, value) : 1;
  const sameType = make("==", [
    field(actual, "device_type"),
    record ? field(value, "device_type") : value,
  ]);
  const id = record ? field(value, "device_id") : null;
  return allOf(sameType, anyOf(make("<", [id, 0]), make("==", [field(actual, "device_id"), id])));
}

type Option = (tensor: Term) => Term;

function isAmong(tensor: Term, options: Option[]): Term {
  return options.length === 0 ? 1 : anyOf(...options.map((option) => option(tensor)));
}

/** The dtypes or device types that a call's template arguments name. */
function templateOptions({ callee }: Call, matcher: MatcherDescription): Option[] {
  const dtypes = new Map(Object.entries({ ...BUILTIN_DTYPES, ...matcher.dtypes }));
  return callee.printedTemplateArguments.map((name): Option => {
    const dtype = parseDType(dtypes.get(name) ?? "");
    if (dtype)
      return (tensor) =>
        equalRecords("DLDataType", field(tensor, "dtype"), make("record", dtype, "DLDataType"));
    const enumerator = /\bkDL(\w+)$/.exec(name)?.[1]?.toLowerCase();
    const [, type = null] =
      [...DEVICE_TYPES].find(([device]) => device.replace("_", "") === enumerator) ?? [];
    return (tensor) => make("==", [field(field(tensor, "device"), "device_type"), type]);
  });
}
