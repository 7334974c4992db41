import { DEVICE_TYPES, SCALAR_DTYPES } from "@ffi-gen/runtime/internal";
import type { Cursor, Type } from "../clang/index.js";
import type { Constant, DefaultArgument } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";
import { parametersOf } from "../contracts/calls.js";
import { Expressions } from "../contracts/expressions.js";
import { className, recordName } from "../contracts/tensor-api.js";
import { operandsOf } from "../contracts/terms.js";
import { constantText } from "./syntax/constants.js";
import { NO_SCOPE, stepBack, subexpressions } from "./syntax/expressions.js";
import { isInTemplate, isNullLiteral } from "./syntax/kinds.js";
import { textOf } from "./syntax/source-text.js";

const NONE: Constant = { kind: "none" };

/** The classes that hold the one value that they are constructed from, or else nothing. */
const HOLDER = /^(tvm::ffi::(Optional|Any|AnyView|Variant)|std::(optional|variant))$/;
const STRING = /^(tvm::ffi::String|std::basic_string)$/;

/** The default of each parameter, from whichever of a function's declarations gives it. */
export function readDefaults(declarations: Cursor[]): (DefaultArgument | null)[] | undefined {
  // An instance gets its defaults only when a call needs them.
  const patterns = declarations.flatMap(({ template }) => template ?? []);
  const lists = [...declarations, ...patterns].map(parametersOf);
  const [first = []] = lists;
  const defaults = first.map((_, index) => {
    const expression = lists
      .map((list) => (list.length === first.length ? list[index]?.initializer : undefined))
      .find(Boolean);
    if (!expression) return null;
    const text = Buffer.from(textOf(expression), "latin1").toString().replace(/^=/, "");
    const value = mayVary(expression) ? undefined : readConstant(expression);
    return { text: text.trim().replace(/\s*\n\s*/g, " "), value };
  });
  return defaults.some(Boolean) ? defaults : undefined;
}

/** Another file may write to a variable, and an instance may specialize a template's member. */
function mayVary(expression: Cursor): boolean {
  return [expression, ...expression.descendants()].some(({ kind, referenced }) => {
    if (kind !== "DeclRefExpr" || !referenced) return false;
    const { canonical } = referenced.type;
    const isConst = canonical.isConst || canonical.element.isConst;
    return isInTemplate(referenced) || (referenced.kind === "VarDecl" && !isConst);
  });
}

function readConstant(cursor: Cursor): Constant | undefined {
  const type = cursor.type.bare;
  if (isNullLiteral(cursor)) return NONE;
  const value = cursor.evaluate();
  if (typeof value === "number")
    return { kind: "float", value: Object.is(value, -0) ? "-0" : String(value) };
  if (typeof value === "bigint") {
    return type.kind === "Bool"
      ? { kind: "bool", value: value !== 0n }
      : { kind: "int", value: String(value) };
  }
  if (recordName(type)) return readRecord(cursor);
  const text = constantText({ cursor, scope: NO_SCOPE });
  if (text !== undefined)
    return isExact(text, cursor) ? { kind: "string", value: text } : undefined;
  const inner = stepBack({ cursor, scope: NO_SCOPE });
  if (inner) {
    // A conversion between numbers that could not be evaluated may change the value.
    const keepsValue = /^(Record|Pointer)$/.test(type.kind) || type.equals(inner.cursor.type.bare);
    return keepsValue ? readConstant(inner.cursor) : undefined;
  }
  const constructor = cursor.kind === "CallExpr" ? cursor.referenced : undefined;
  if (constructor?.kind !== "CXXConstructor") return undefined;
  const [only, more] = subexpressions(cursor).filter((each) => !each.isOmittedArgument);
  const name = className(type);
  if (HOLDER.test(name)) return more ? undefined : only ? readHeld(only, type) : NONE;
  if (only) return undefined;
  if (STRING.test(name)) return { kind: "string", value: "" };
  // Of a reference class, `Ref() = default` makes a null reference.
  return !name.startsWith("std::") && /= default\b/.test(constructor.printed) ? NONE : undefined;
}

/** `constantText` stops at a NUL, which `"a\0b"s` does not, and replaces bytes that are not UTF-8. */
function isExact(text: string, cursor: Cursor): boolean {
  const hasNul = ({ kind, spelling }: Cursor): boolean =>
    kind === "StringLiteral" && spelling.includes("\\000");
  return !text.includes("\ufffd") && ![cursor, ...cursor.descendants()].some(hasNul);
}

/** A holder of another type has converted its value in a way that is not read. */
function readHeld(argument: Cursor, holder: Type): Constant | undefined {
  const { bare } = argument.type;
  const value = readConstant(argument);
  return value === NONE || bare.equals(holder) || !HOLDER.test(className(bare)) ? value : undefined;
}

function readRecord(cursor: Cursor): Constant | undefined {
  const term = new Expressions({ valueOf: () => undefined, resultOf: () => null }).read(cursor);
  const [code, bits, lanes] = operandsOf(term, "record", "DLDataType") ?? [];
  const [dtype] =
    [...SCALAR_DTYPES].find(([, known]) => known[0] === code && known[1] === bits) ?? [];
  if (dtype && typeof lanes === "number" && lanes > 0) {
    return { kind: "dtype", value: lanes === 1 ? dtype : `${dtype}x${lanes}` };
  }
  const [deviceType, id] = operandsOf(term, "record", "DLDevice") ?? [];
  const [device] = [...DEVICE_TYPES].find(([, known]) => known === deviceType) ?? [];
  return device && typeof id === "number"
    ? { kind: "device", value: `${device}:${id}` }
    : undefined;
}

/** The constant as a value of the parameter's type, if passing it gives what C++ would. */
export function constantAs(constant: Constant, type: FfiType): Constant | undefined {
  switch (type.kind) {
    case "optional": {
      if (constant.kind === "none") return constant;
      // A null pointer inside an optional would be passed as an empty optional.
      const value = constantAs(constant, type.value);
      return value === NONE ? undefined : value;
    }
    case "object":
      return constant.kind === "none" && type.nullable ? constant : undefined;
    case "pointer":
    case "stream": {
      const isNull =
        constant.kind === "none" || (constant.kind === "int" && constant.value === "0");
      return isNull ? NONE : undefined;
    }
    case "any":
    case "variant": {
      const fits = type.kind === "any" || type.options.some(({ kind }) => kind === constant.kind);
      return fits ? constant : undefined;
    }
    case "enum":
      return constantAs(constant, type.underlying);
    case "int": {
      if (constant.kind !== "int") return undefined;
      if (type.unbounded) return constant;
      const wrap = type.signed ? BigInt.asIntN : BigInt.asUintN;
      return { kind: "int", value: String(wrap(type.bits, BigInt(constant.value))) };
    }
    case "float":
      if (constant.kind === "int") return { kind: "float", value: constant.value };
      return constant.kind === "float" ? constant : undefined;
    default:
      return constant.kind === type.kind ? constant : undefined;
  }
}
