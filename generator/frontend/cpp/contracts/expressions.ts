import type { Cursor } from "../clang/index.js";
import { objectOf, resolveCall, wrappedBy, type Call } from "./calls.js";
import { convert, isScalar } from "./conversions.js";
import { readLibraryCall } from "./library-calls.js";
import { constant, field, isBinaryOperator, isOperation, item, make, not } from "./terms.js";
import { operandsOf, parameter, RECORDS, SELF, type Term } from "./terms.js";

/** What the names in an expression stand for. */
export interface Scope {
  /** `undefined` for a variable that the scope does not hold, such as a global. */
  valueOf(variable: Cursor): Term | undefined;
  resultOf(call: Call, values: Term[], self: Term): Term;
}

const MAX_DEPTH = 200;
const DLPACK_STRUCTS = ["DLTensor", ...Object.keys(RECORDS)];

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
      case "BinaryOperator":
        return this.#binary(node);
      case "ArraySubscriptExpr": {
        const sequence = this.read(node.children[0]);
        return operandsOf(sequence, "field", "shape")
          ? item(sequence, this.read(node.children[1]))
          : null;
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

  #binary(node: Cursor): Term {
    const op = node.operator;
    if (!isBinaryOperator(op)) return null;
    if (node.type.canonical.kind !== "Pointer") return make(op, this.#readAll(node.children));
    // Any address within a tensor's data is the same term.
    const base = this.read(node.children[0]);
    return operandsOf(base, "field", "data") ? base : null;
  }

  #unary(node: Cursor): Term {
    const op = node.operator;
    if (op === "-") return evaluate(node);
    if (op !== "!" && op !== "*" && op !== "&") return null;
    const operand = this.read(node.children[0]);
    if (op === "!") return not(operand);
    // A tensor, dtype or device is the same term as a pointer to it.
    const value = op === "*" ? node.type.canonical : node.type.canonical.pointee;
    return value.kind === "Record" && isOperation(operand) ? operand : null;
  }

  #variable(node: Cursor): Term {
    const variable = node.referenced;
    // In an instance, a template's parameter refers to nothing.
    if (!variable) return evaluate(node);
    const local = this.scope.valueOf(variable);
    if (local !== undefined) return local;
    if (variable.kind === "NonTypeTemplateParameter") return parameter(variable.spelling);
    if (variable.kind === "EnumConstantDecl") return evaluate(node);
    if (!/^(Var|Unexposed)Decl$/.test(variable.kind) || !variable.type.canonical.isConst)
      return null;
    // Its initializer ran at another time, so no local of this call has a value in it.
    const scope = this.scope;
    this.scope = { valueOf: () => undefined, resultOf: scope.resultOf.bind(scope) };
    const term =
      evaluate(node) ?? this.read(variable.initializer ?? variable.definition?.initializer);
    this.scope = scope;
    return term;
  }

  #member(node: Cursor): Term {
    const member = node.referenced;
    if (member?.kind !== "FieldDecl") return evaluate(node);
    if (!DLPACK_STRUCTS.includes(member.parent?.spelling ?? "")) return null;
    const isRead = !["strides", "byte_offset"].includes(member.spelling);
    return isRead ? field(this.read(objectOf(node)), member.spelling) : null;
  }

  #list(node: Cursor): Term {
    const type = node.type.bare;
    const items = node.children;
    if (type.kind === "ConstantArray") return make("list", this.#readAll(items));
    if (type.kind !== "Record") {
      return isScalar(type) ? (items[0] ? convert(this.read(items[0]), type) : 0) : null;
    }
    const name = type.declaration?.spelling ?? "";
    const fields = RECORDS[name];
    if (fields?.length !== items.length) return null;
    const values = items.map((entry, index) => {
      const [designator, value] = entry.children;
      if (designator?.kind !== "MemberRef") return this.read(entry);
      return designator.spelling === fields[index] ? this.read(value) : null;
    });
    return make("record", values, name);
  }

  #call(node: Cursor): Term {
    const call = resolveCall(node);
    if (!call) return null;
    const self = (): Term => (call.object ? this.read(call.object) : parameter(SELF));
    const known = readLibraryCall(call, (operand) => this.read(operand), self);
    if (known !== undefined) return known;
    const values = this.#readAll(call.arguments);
    const result = this.scope.resultOf(
      call,
      values,
      call.callee.kind === "CXXMethod" ? self() : null,
    );
    return result ?? evaluate(node);
  }
}

function evaluate(node: Cursor): Term {
  const value = node.evaluate();
  if (typeof value !== "bigint") return null;
  return value < 0n ? make("negative", [constant(Number(-value))]) : constant(Number(value));
}
