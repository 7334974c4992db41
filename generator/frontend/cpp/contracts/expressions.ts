import type { Cursor, Type } from "../clang/index.js";
import { objectOf, resolveCall, unwrap, wrappedBy, type Call } from "./calls.js";
import { parseDType } from "../../../model/dlpack-names.js";
import { isCopy, isMove, tensorAccessor } from "./tensor-api.js";
import { constant, field, isBinaryOperator, isOperation, make, not, parameter } from "./terms.js";
import { RECORDS, SELF, type Term } from "./terms.js";

/** What the names in an expression stand for. */
export interface Scope {
  /** `undefined` for a variable that the scope does not hold, such as a global. */
  valueOf(variable: Cursor): Term | undefined;
  resultOf(call: Call, values: Term[], self: Term): Term;
}

const MAX_DEPTH = 200;
const INTEGER = /^(U?(Short|Int|Long|LongLong|Char)|SChar|Char_[SU]|Enum)$/;
const DLPACK_STRUCTS = ["DLTensor", ...Object.keys(RECORDS)];
const FAILED_CHECKS = { EQ: "==", NE: "!=", LT: "<", LE: "<=", GT: ">", GE: ">=" } as const;

/** Turns expressions into terms. Whatever it does not understand becomes the unknown term. */
export class Expressions {
  #depth = 0;

  constructor(private scope: Scope) {}

  read(node: Cursor | undefined): Term {
    if (!node || this.#depth > MAX_DEPTH) return null;
    this.#depth++;
    const term = this.#read(node);
    this.#depth--;
    return term;
  }

  #read(node: Cursor): Term {
    const inner = wrappedBy(node);
    if (inner) return convert(this.read(inner), node.type);
    switch (node.kind) {
      case "CXXNullPtrLiteralExpr":
      case "GNUNullExpr":
        return 0;
      case "CXXThisExpr":
        return parameter(SELF);
      case "DeclRefExpr":
        return this.#variable(node);
      case "MemberRefExpr":
        return this.#member(node);
      case "InitListExpr":
        return this.#list(node);
      case "CallExpr":
        return this.#call(node);
      case "ConditionalOperator":
        return make("choose", this.#readAll(node.children));
      case "BinaryOperator": {
        const op = node.operator;
        return isBinaryOperator(op) ? make(op, this.#readAll(node.children)) : null;
      }
      case "UnaryOperator":
        return this.#unary(node);
      case "IntegerLiteral":
      case "CXXBoolLiteralExpr":
      case "UnaryExpr":
        return evaluate(node);
      default:
        return null;
    }
  }

  #readAll(nodes: Cursor[]): Term[] {
    return nodes.map((node) => this.read(node));
  }

  #unary(node: Cursor): Term {
    const op = node.operator;
    if (op !== "!" && op !== "*" && op !== "&") return null;
    const operand = this.read(node.children[0]);
    if (op === "!") return not(operand);
    // A tensor, dtype or device is the same term as a pointer to it.
    const value = op === "*" ? node.type.canonical : node.type.canonical.pointee;
    return value.kind === "Record" && isOperation(operand) ? operand : null;
  }

  #variable(node: Cursor): Term {
    const variable = node.referenced;
    if (!variable) return null;
    const local = this.scope.valueOf(variable);
    if (local !== undefined) return local;
    if (variable.kind === "NonTypeTemplateParameter") return parameter(variable.spelling);
    if (variable.kind === "EnumConstantDecl") return evaluate(node);
    if (variable.kind !== "VarDecl" || !variable.type.canonical.isConst) return null;
    // Its initializer ran at another time, so no local of this call has a value in it.
    const scope = this.scope;
    this.scope = { valueOf: () => undefined, resultOf: scope.resultOf.bind(scope) };
    const term = evaluate(node) ?? this.read(variable.definition?.initializer);
    this.scope = scope;
    return term;
  }

  #member(node: Cursor): Term {
    const member = node.referenced;
    if (member?.kind !== "FieldDecl") return evaluate(node);
    if (!DLPACK_STRUCTS.includes(member.parent?.spelling ?? "")) return null;
    const isRead = !["data", "shape", "strides", "byte_offset"].includes(member.spelling);
    return isRead ? field(this.read(objectOf(node)), member.spelling) : null;
  }

  #list(node: Cursor): Term {
    const type = node.type.bare;
    const items = node.children;
    if (type.kind !== "Record") {
      return isScalar(type) ? (items[0] ? convert(this.read(items[0]), type) : 0) : null;
    }
    const name = type.declaration?.spelling ?? "";
    const fields = RECORDS[name];
    if (fields?.length !== items.length) return null;
    const values = items.map((item, index) => {
      const [designator, value] = item.children;
      if (designator?.kind !== "MemberRef") return this.read(item);
      return designator.spelling === fields[index] ? this.read(value) : null;
    });
    return make("record", values, name);
  }

  #call(node: Cursor): Term {
    const call = resolveCall(node);
    if (!call) return null;
    const [first] = call.arguments;
    const self = (): Term => (call.object ? this.read(call.object) : parameter(SELF));
    const accessor = tensorAccessor(call);
    if (accessor) return accessor(self());
    if (isCopy(call) || isMove(call)) return this.read(first);
    switch (call.name) {
      case "__builtin_expect":
        return this.read(first);
      case "std::unique_ptr::operator bool":
        return self();
      case "tvm::ffi::IsContiguous":
        return field(this.read(first), "contiguous");
      case "tvm::ffi::ShapeView::size": {
        const axes = self();
        const isShape = isOperation(axes) && axes.op === "field" && axes.name === "axes";
        return isShape ? field(axes.operands[0] ?? null, "ndim") : null;
      }
      case "tvm::ffi::StringToDLDataType":
        return dtypeNamedBy(first);
    }
    const comparison = /^tvm::ffi::details?::LogCheck_(EQ|NE|LT|LE|GT|GE)$/.exec(call.name)?.[1];
    if (comparison) return this.#failure(comparison as keyof typeof FAILED_CHECKS, call.arguments);
    const values = this.#readAll(call.arguments);
    return this.scope.resultOf(call, values, call.callee.kind === "CXXMethod" ? self() : null);
  }

  /** The `_EQ` family of macros calls a function whose result is set when the check fails. */
  #failure(comparison: keyof typeof FAILED_CHECKS, operands: Cursor[]): Term {
    const op = FAILED_CHECKS[comparison];
    const values = this.#readAll(operands);
    const record = operands[0]?.type.bare.declaration?.spelling;
    if (record !== "DLDataType") return not(make(op, values));
    if (op !== "==" && op !== "!=") return null;
    const equal = (RECORDS[record] ?? [])
      .map((name) =>
        make(
          "==",
          values.map((value) => field(value, name)),
        ),
      )
      .reduce((all, one) => make("&&", [all, one]));
    return op === "==" ? not(equal) : equal;
  }
}

export function isScalar({ kind }: Type): boolean {
  return kind === "Pointer" || kind === "Bool" || INTEGER.test(kind);
}

function evaluate(node: Cursor): Term {
  const value = node.evaluate();
  return typeof value === "bigint" ? constant(Number(value)) : null;
}

function convert(term: Term, to: Type): Term {
  if (term === null) return null;
  const type = to.canonical;
  if (type.kind === "Bool") return isTruthValue(term) ? term : make("!=", [term, 0]);
  if (type.kind === "Record" || type.kind === "Pointer" || type.kind === "NullPtr") return term;
  if (!INTEGER.test(type.kind)) return null;
  const size = type.size;
  // Reading a narrow field is no conversion.
  if (size >= 4 || (isOperation(term) && /^(code|bits|lanes)$/.test(term.name ?? ""))) return term;
  return make("fit", [term, 2 ** (8 * size - (type.kind.startsWith("U") ? 0 : 1)) - 1]);
}

function isTruthValue(term: Term): boolean {
  return isOperation(term) && /^([<>]=?|[=!]=|&&|\|\|)$/.test(term.op);
}

function dtypeNamedBy(argument: Cursor | undefined): Term {
  let text = argument && unwrap(argument);
  // The literal is passed through a string's constructor.
  while (text?.kind === "CallExpr" && text.referenced?.kind === "CXXConstructor") {
    const [inner, more] = text.children.filter((child) => child.isExpression);
    text = inner && !more ? unwrap(inner) : undefined;
  }
  const fields = text?.kind === "StringLiteral" && parseDType(text.spelling.slice(1, -1));
  return fields ? make("record", fields, "DLDataType") : null;
}
