import type { Cursor } from "../clang/index.js";
import { Unbindable } from "./unbindable.js";
import { formOf, REGISTERING_WORDS } from "./forms/index.js";
import { hintsAtRegistering } from "./hints.js";
import { subexpressions, unwrap } from "./syntax/expressions.js";
import { isFunction, isLibraryCode } from "./syntax/kinds.js";
import type { Registration } from "./unit-facts.js";

/**
 * Whether an instance of this code, which may be a template's, could register something. Only then
 * is the slow parse that instantiates it worth while. `seen` holds the USRs of functions to skip.
 */
export function patternMayRegister(pattern: Cursor, seen = new Set<string>()): boolean {
  const mayRegister = (callee: Cursor): boolean => {
    if (!isFunction(callee)) return false;
    if (formOf(callee)) return true;
    if (isLibraryCode(callee)) return false;
    const definition = callee.definition ?? callee.template?.definition;
    if (!definition || seen.has(definition.usr)) return false;
    seen.add(definition.usr);
    return patternMayRegister(definition, seen);
  };
  return pattern.descendants().some((cursor) => {
    switch (cursor.kind) {
      case "TypeRef":
        return isBuilder(cursor.type.bare.declaration);
      case "TemplateRef":
        return isBuilder(cursor.referenced);
      case "CallExpr": {
        const callee = cursor.referenced;
        if (callee && isFunction(callee)) return mayRegister(callee);
        return dependsOnTemplateArgument(cursor.children[0]) && hintsAtRegistering(cursor);
      }
      case "OverloadedDeclRef":
        return cursor.overloads.some(mayRegister);
      case "CompoundStmt":
        return cursor.children.some(callsIntoTemplateArgument);
      default:
        return false;
    }
  });
}

/** Says so if a static member of a class template registers, since its instances cannot be read. */
export function reportTemplateMember(member: Cursor): Registration[] {
  if (!patternMayRegister(member)) return [];
  const reason = `each instance of ${member.qualifiedName} registers as it is initialised`;
  return [
    new Unbindable("template-initializer", reason).toRegistration(undefined, member.location),
  ];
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
  return callee?.kind === "DeclRefExpr" && dependsOnTemplateArgument(callee);
}

/** Of an unresolved callee: whether not even its candidates are known. */
function dependsOnTemplateArgument(callee: Cursor | undefined): boolean {
  return callee?.children.every(({ kind }) => kind !== "OverloadedDeclRef") ?? false;
}
