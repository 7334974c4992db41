import type { Cursor } from "../../clang/index.js";
import { neverChanges } from "./variables.js";

/** An expression, and what the parameters of the function around it were given. */
export interface Operand {
  cursor: Cursor;
  scope: Scope;
}

/** By the parameter's hash. */
export type Scope = ReadonlyMap<number, Operand>;

export const NO_SCOPE: Scope = new Map();

const WRAPPERS = new Set([
  "UnexposedExpr",
  "ParenExpr",
  "CXXStaticCastExpr",
  "CXXConstCastExpr",
  "CXXFunctionalCastExpr",
  "CStyleCastExpr",
]);
const FORWARDERS = new Set(["std::move", "std::forward"]);
const MAX_STEPS = 1024;

export function subexpressions(cursor: Cursor): Cursor[] {
  return cursor.children.filter((child) => child.isExpression);
}

/** Looks through parentheses, casts, temporaries, copies and `std::move`. */
export function unwrap(cursor: Cursor): Cursor {
  const inner = wrapped(cursor);
  return inner ? unwrap(inner) : cursor;
}

function wrapped(cursor: Cursor): Cursor | undefined {
  if (WRAPPERS.has(cursor.kind)) {
    const parts = subexpressions(cursor);
    return cursor.kind === "UnexposedExpr" && parts.length > 1 ? undefined : parts.at(-1);
  }
  if (cursor.kind !== "CallExpr") return undefined;
  const [only, second] = cursor.arguments;
  const callee = only && !second ? cursor.referenced : undefined;
  if (!only || !callee) return undefined;
  if (callee.kind === "CXXConstructor") {
    return only.type.bare.equals(cursor.type.bare) ? only : undefined;
  }
  return FORWARDERS.has(callee.qualifiedName) ? only : undefined;
}

/** Follows parameters to their arguments, and variables that never change to their values. */
export function trace(operand: Operand): Operand {
  let traced = operand;
  for (let step = 0; step < MAX_STEPS; step++) {
    const source = stepBack(traced);
    if (!source) break;
    traced = source;
  }
  return traced;
}

/** One step of `trace`: what is wrapped, a parameter's argument or a variable's initializer. */
export function stepBack({ cursor, scope }: Operand): Operand | undefined {
  const inner = wrapped(cursor);
  if (inner) return { cursor: inner, scope };
  const isName = cursor.kind === "DeclRefExpr" || cursor.kind === "MemberRefExpr";
  const variable = isName ? cursor.referenced : undefined;
  if (variable?.kind === "ParmDecl") {
    const argument = scope.get(variable.hash);
    return argument && neverChanges(variable) ? argument : undefined;
  }
  if (variable?.kind !== "VarDecl") return undefined;
  const initializer = variable.initializer ?? variable.definition?.initializer;
  return initializer && neverChanges(variable) ? { cursor: initializer, scope } : undefined;
}

/** The object that a member function is called on. */
export function receiverOf(call: Cursor): Cursor | undefined {
  const [access] = call.children;
  return access?.kind === "MemberRefExpr" ? subexpressions(access)[0] : undefined;
}

/** The function, method or field that `name` or `&name` stands for. */
export function namedDeclaration(operand: Operand): Cursor | undefined {
  const { cursor, scope } = trace(operand);
  if (cursor.kind === "DeclRefExpr") return cursor.referenced;
  const [inner] = cursor.operator === "&" ? subexpressions(cursor) : [];
  return inner && namedDeclaration({ cursor: inner, scope });
}

/** Pairs a function's parameters with the arguments of one call. */
export function bindArguments(definition: Cursor, call: Operand): Scope {
  const parameters = definition.arguments;
  // A member operator lists its object as the first argument.
  const given = parameters.length === 0 ? [] : call.cursor.arguments.slice(-parameters.length);
  // A lambda also sees the parameters of the function that holds it.
  const scope = new Map(call.scope);
  parameters.forEach((parameter, index) => {
    const argument = given[index];
    if (!argument) return;
    const cursor = argument.isOmittedArgument ? subexpressions(parameter).at(-1) : argument;
    if (cursor) scope.set(parameter.hash, { cursor, scope: call.scope });
  });
  return scope;
}
