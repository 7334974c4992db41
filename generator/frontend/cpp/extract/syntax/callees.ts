import type { Cursor } from "../../clang/index.js";
import { namedDeclaration, subexpressions, trace, type Operand } from "./expressions.js";
import { isFunction } from "./kinds.js";
import { RecordView } from "./records.js";

/** The classes that hold any callable of one signature. */
export const SIGNATURE_HOLDERS = new Set(["std::function", "tvm::ffi::TypedFunction"]);

/** The function that runs when a callable is called: for a lambda or functor, its `operator()`. */
export function functionBehind(operand: Operand): Cursor | undefined {
  const named = namedDeclaration(operand);
  if (named && isFunction(named)) return named;
  const { cursor, scope } = trace(operand);
  const record = RecordView.of(cursor.type);
  if (record && !SIGNATURE_HOLDERS.has(record.name)) return record.lookup("operator()")?.found[0];
  // `+lambda`, `overload_cast<...>(f)` and `TypedFunction<...>(f)` each hold the real callable.
  const [inner] = cursor.kind === "CallExpr" ? heldBy(cursor) : subexpressions(cursor);
  const holds = cursor.kind === "CallExpr" || cursor.operator === "+";
  return holds && inner ? functionBehind({ cursor: inner, scope }) : undefined;
}

function heldBy(call: Cursor): Cursor[] {
  const callee = call.referenced;
  if (callee?.kind === "CXXConstructor") return call.arguments;
  if (callee?.kind === "CXXConversion") return call.children.slice(0, 1).flatMap(subexpressions);
  return callee?.parent?.spelling === "OverloadCastImpl" ? call.arguments.slice(1) : [];
}
