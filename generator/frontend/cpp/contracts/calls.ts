import type { Cursor } from "../clang/index.js";
import { oncePerDeclaration } from "../extract/syntax/cursor-map.js";
import { hasAttribute, isInTemplate } from "../extract/syntax/kinds.js";

/** A call whose target is fixed when it is compiled. */
export interface Call {
  callee: Cursor;
  /** The callee's qualified name. */
  name: string;
  /** One for each parameter, with default arguments filled in. */
  arguments: Cursor[];
  /** The object of a method; absent when it is an implicit `this`. */
  object?: Cursor;
  /** Set in a template, where an instance may call a specialization of the callee instead. */
  isDependent: boolean;
}

const FUNCTIONS = new Set([
  "FunctionDecl",
  "FunctionTemplate",
  "CXXMethod",
  "CXXConstructor",
  "CXXConversion",
]);

const EXPLICIT_CASTS = new Set([
  "CStyleCastExpr",
  "CXXStaticCastExpr",
  "CXXConstCastExpr",
  "CXXReinterpretCastExpr",
  "CXXFunctionalCastExpr",
]);

/** The operand of parentheses, a cast, or a node that the compiler adds, such as a conversion. */
export function wrappedBy(node: Cursor): Cursor | undefined {
  if (EXPLICIT_CASTS.has(node.kind)) return node.children.at(-1);
  if (node.kind !== "ParenExpr" && node.kind !== "UnexposedExpr") return undefined;
  const [only, more] = node.children;
  return only?.isExpression && !more ? only : undefined;
}

export function unwrap(node: Cursor): Cursor {
  const inner = wrappedBy(node);
  return inner ? unwrap(inner) : node;
}

/** What a member access is applied to; nothing for an implicit `this`. */
export function objectOf(member: Cursor): Cursor | undefined {
  return member.children.find((child) => child.isExpression);
}

const resolved = new WeakMap<Cursor, Call | undefined>();

export function resolveCall(node: Cursor): Call | undefined {
  if (!resolved.has(node)) resolved.set(node, findCall(node));
  return resolved.get(node);
}

function findCall(node: Cursor): Call | undefined {
  const first = node.children[0] && unwrap(node.children[0]);
  const referenced = node.referenced;
  const callee = referenced && FUNCTIONS.has(referenced.kind) ? referenced : soleOverload(first);
  if (!callee || callee.isVirtualMethod) return undefined;
  const name = nameOf(callee);
  const isOperator = /(^|::)operator\W/.test(name) && callee.kind !== "CXXConversion";
  const isMethod = callee.kind === "CXXMethod" || callee.kind === "CXXConversion";
  // For `f(a)(b)`, libclang names `f` as the target of both calls.
  if (first?.kind === "CallExpr" && !isOperator && callee.kind !== "CXXConstructor") {
    return undefined;
  }
  const given = node.arguments;
  const named = first?.kind === "MemberRefExpr" && callee.equals(first.referenced);
  const object = named ? objectOf(first) : isMethod && isOperator ? given.shift() : undefined;
  const isDependent = callee !== referenced || isPatternMember(callee);
  const defaults =
    given.some((argument) => argument.isOmittedArgument) || isDependent ? parametersOf(callee) : [];
  const filled = Array.from({ length: Math.max(given.length, defaults.length) }, (_, index) => {
    const argument = given[index];
    return argument && !argument.isOmittedArgument
      ? argument
      : (defaults[index]?.initializer ?? argument);
  });
  if (!filled.every((argument) => argument !== undefined)) return undefined;
  return { callee, name, arguments: filled, object, isDependent };
}

/** A qualified name costs many calls of libclang, and few functions are called. */
const nameOf = oncePerDeclaration("", (callee) => callee.qualifiedName);

const isPatternMember = oncePerDeclaration(false, isInTemplate);

/** In a template, a call that depends on its arguments is known if one function has the name. */
function soleOverload(name: Cursor | undefined): Cursor | undefined {
  if (name?.kind !== "DeclRefExpr") return undefined;
  const [only, more] =
    name.children.find(({ kind }) => kind === "OverloadedDeclRef")?.overloads ?? [];
  return only && !more && FUNCTIONS.has(only.kind) ? only : undefined;
}

export function parametersOf(callable: Cursor): Cursor[] {
  const parameters = callable.arguments;
  if (parameters.length > 0) return parameters;
  return callable.children.filter(({ kind }) => kind === "ParmDecl");
}

/** The function or lambda with its body. For an instance that has none yet, its template. */
export function definitionOf(callable: Cursor): Cursor | undefined {
  const own = callable.kind === "LambdaExpr" ? callable : callable.definition;
  // The linker may take another definition in place of a weak one.
  if (own?.body) return hasAttribute(own, "weak") ? undefined : own;
  const template = callable.template;
  const pattern = callable.templateDefinition;
  // An explicit specialization has its own location, and the template's body does not apply to it.
  const place = JSON.stringify(callable.position);
  const isInstance = [template, pattern, template?.canonical].some(
    (declaration) => JSON.stringify(declaration?.position) === place,
  );
  return isInstance && pattern?.body ? pattern : undefined;
}

export function isKernel(callee: Cursor): boolean {
  return callee.hasAttributes && callee.children.some(({ kind }) => kind === "attribute(global)");
}

/** The standard library and TVM-FFI: their bodies hold neither the project's checks nor launches. */
export function isLibraryName(qualifiedName: string): boolean {
  return /^(std::|__gnu_cxx::|__builtin_|tvm::ffi::)/.test(qualifiedName);
}

/** The nodes that run whenever an expression does: leftmost and innermost first. */
export function* unconditionalParts(expression: Cursor): Generator<Cursor> {
  const pending = [{ node: expression, entered: false }];
  for (let top = pending.pop(); top; top = pending.pop()) {
    const { node, entered } = top;
    if (entered || node.kind === "CXXThrowExpr") {
      yield node;
      continue;
    }
    pending.push({ node, entered: true });
    for (const operand of operandsAlwaysRun(node).toReversed()) {
      pending.push({ node: operand, entered: false });
    }
  }
}

function operandsAlwaysRun(node: Cursor): Cursor[] {
  switch (node.kind) {
    case "ConditionalOperator":
      return node.children.slice(0, 1);
    case "BinaryOperator":
      return ["&&", "||"].includes(node.operator ?? "") ? node.children.slice(0, 1) : node.children;
    case "CallExpr":
    case "MemberRefExpr":
    case "ArraySubscriptExpr":
    case "CompoundAssignOperator":
    case "UnaryOperator":
    case "InitListExpr":
      return node.children;
    default: {
      const inner = wrappedBy(node);
      return inner ? [inner] : [];
    }
  }
}
