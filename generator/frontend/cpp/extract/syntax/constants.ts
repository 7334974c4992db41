import type { Cursor } from "../../clang/index.js";
import { NeedsInstances } from "../unbindable.js";
import { bindArguments, NO_SCOPE, receiverOf } from "./expressions.js";
import { subexpressions, trace, type Operand } from "./expressions.js";
import { constantInteger } from "./integers.js";
import { isLibraryCode } from "./kinds.js";

const STRING_CLASSES = new Set(["std::basic_string", "std::basic_string_view", "tvm::ffi::String"]);
const STRING_ACCESSORS = new Set(["c_str", "data"]);
const MAX_DEPTH = 64;

/** The text of a string that is fixed at compile time, or `undefined`: nothing is guessed. */
export function constantText(operand: Operand, depth = 0): string | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const { cursor, scope } = trace(operand);
  const text = (part: Cursor | undefined, partScope = scope): string | undefined =>
    part && constantText({ cursor: part, scope: partScope }, depth + 1);

  if (cursor.kind === "StringLiteral") return literalText(cursor.spelling);
  if (cursor.kind === "ConditionalOperator") {
    const [condition, ifTrue, ifFalse] = cursor.children;
    const chosen = condition && constantInteger({ cursor: condition, scope });
    return chosen === undefined ? undefined : text(chosen ? ifTrue : ifFalse);
  }
  if (cursor.kind === "InitListExpr") {
    return cursor.children.length === 1 ? text(cursor.children[0]) : undefined;
  }
  if (cursor.kind === "ArraySubscriptExpr") {
    const [list, index] = cursor.children.map((part) => trace({ cursor: part, scope }));
    const at = index && constantInteger(index);
    const known = at !== undefined && list?.cursor.kind === "InitListExpr";
    return known ? text(list.cursor.children[Number(at)], list.scope) : undefined;
  }

  const callee = cursor.kind === "CallExpr" ? cursor.referenced : undefined;
  if (!callee) return undefined;
  if (isStringMember(callee)) return text(sameTextAs(cursor));
  if (!isLibraryCode(callee)) {
    if (cursor.isDynamicCall) return undefined;
    const definition = callee.definition;
    if (!definition?.body && callee.template && cursor.unit.options.incomplete) {
      throw new NeedsInstances();
    }
    return (
      definition && text(returnedValue(definition), bindArguments(definition, { cursor, scope }))
    );
  }
  const given = givenArguments(cursor);
  if (callee.spelling.startsWith('operator""')) return text(given[0]);
  if (callee.spelling === "operator+") {
    const parts = given.map((part) => text(part));
    return parts.includes(undefined) ? undefined : parts.join("");
  }
  const number = callee.qualifiedName === "std::to_string" ? given[0] : undefined;
  return number && constantInteger({ cursor: number, scope })?.toString();
}

/** The string that `std::string(text)`, `text.c_str()` or a conversion has the text of. */
export function sameTextAs(call: Cursor): Cursor | undefined {
  const callee = call.kind === "CallExpr" ? call.referenced : undefined;
  if (!callee || !isStringMember(callee)) return undefined;
  if (callee.kind === "CXXConstructor") {
    const [only, more] = givenArguments(call);
    return more ? undefined : only;
  }
  const reads = callee.kind === "CXXConversion" || STRING_ACCESSORS.has(callee.spelling);
  return reads ? receiverOf(call) : undefined;
}

function isStringMember({ parent }: Cursor): boolean {
  return STRING_CLASSES.has(parent?.qualifiedName ?? "");
}

function givenArguments(call: Cursor): Cursor[] {
  return call.arguments.filter((argument) => !argument.isOmittedArgument);
}

/** The text of a constant, such as a class's `_type_key`. */
export function variableText(variable: Cursor): string | undefined {
  const cursor = variable.initializer ?? variable.definition?.initializer;
  return cursor && constantText({ cursor, scope: NO_SCOPE });
}

/** What a function returns, if it does nothing else. */
export function returnedValue(definition: Cursor): Cursor | undefined {
  const [only, second] = definition.body?.children ?? [];
  return only?.kind === "ReturnStmt" && !second ? subexpressions(only)[0] : undefined;
}

const ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** Decodes a literal as libclang prints it: joined, in ASCII, other bytes in octal. */
function literalText(printed: string): string {
  const bytes = Buffer.from(
    printed
      .slice(printed.indexOf('"') + 1, -1)
      .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
        code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
      ),
    "latin1",
  );
  // Whoever receives a `const char*` stops at the first NUL.
  return (bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes).toString();
}
