import type { Cursor } from "../clang/index.js";
import { formOf, REGISTERING_WORDS } from "./forms/index.js";
import { subexpressions, unwrap } from "./syntax/expressions.js";
import { isFunction, isLibraryCode } from "./syntax/kinds.js";

/**
 * Whether an instance of this function template could register something. Only then is the slow
 * parse that instantiates it worth while.
 */
export function patternMayRegister(pattern: Cursor, seen: Set<string>): boolean {
  if (seen.has(pattern.usr)) return false;
  seen.add(pattern.usr);
  const mayRegister = (callee: Cursor | undefined): boolean => {
    if (!callee || !isFunction(callee)) return false;
    if (isLibraryCode(callee)) return formOf(callee) !== undefined;
    const definition = callee.definition ?? callee.template?.definition;
    return definition !== undefined && patternMayRegister(definition, seen);
  };
  return pattern.descendants().some((cursor) => {
    switch (cursor.kind) {
      case "TypeRef":
      case "TemplateRef":
        return isBuilder(
          cursor.kind === "TypeRef" ? cursor.type.bare.declaration : cursor.referenced,
        );
      case "CallExpr":
        return mayRegister(cursor.referenced);
      case "OverloadedDeclRef":
        return cursor.overloads.some(mayRegister);
      case "CompoundStmt":
        return cursor.children.some(callsIntoTemplateArgument);
      default:
        return false;
    }
  });
}

/** A link of a chain that the compiler left unresolved after an error, which it may not repeat. */
export function isUnresolvedRegistration(cursor: Cursor): boolean {
  if (cursor.kind !== "MemberRefExpr" || cursor.referenced?.kind === "CXXMethod") return false;
  return isBuilder(subexpressions(cursor)[0]?.type.bare.declaration);
}

function isBuilder(declaration: Cursor | undefined): boolean {
  if (!declaration || !REGISTERING_WORDS.some((word) => declaration.spelling.endsWith(word))) {
    return false;
  }
  return declaration.qualifiedName.startsWith("tvm::ffi::reflection::");
}

/** A statement such as `T::Register();`, alone or in a fold: only an instance shows what it does. */
function callsIntoTemplateArgument(statement: Cursor): boolean {
  if (!statement.isExpression) return false;
  const call = unwrap(statement);
  if (call.kind === "UnexposedExpr" || call.operator === ",") {
    return call.children.some(callsIntoTemplateArgument);
  }
  const [callee] = call.kind === "CallExpr" && !call.referenced ? call.children : [];
  return (
    callee?.kind === "DeclRefExpr" &&
    !callee.children.some(({ kind }) => kind === "OverloadedDeclRef")
  );
}
