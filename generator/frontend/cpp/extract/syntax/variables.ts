import { resolve } from "node:path";
import { oncePerDeclaration } from "./cursor-map.js";
import { pathsBelow } from "./paths.js";
import type { Cursor } from "../../clang/index.js";
import { isFunction } from "./kinds.js";

/** Whether a variable or parameter keeps its first value. */
export const neverChanges = oncePerDeclaration(false, (variable): boolean => {
  const type = variable.type.canonical.nonReference;
  if (type.isConst || type.kind === "FunctionProto") return true;
  if (type.kind.endsWith("Array")) return type.element.isConst;
  // Another file may point it at another function.
  const holdsFunction =
    type.pointee.kind === "FunctionProto" || /^[\w:]*function</i.test(type.spelling);
  if (holdsFunction && variable.hasExternalLinkage) return false;
  const { canonical, spelling } = variable;
  const isUse = (node: Cursor): boolean =>
    (node.kind === "DeclRefExpr" || node.kind === "MemberRefExpr") &&
    node.spelling === spelling &&
    canonical.equals(node.referenced?.canonical);
  for (const code of codeThatSees(variable)) {
    for (const { node, up } of pathsBelow(code)) {
      if (up && isUse(node) && !onlyReads(up.node)) return false;
    }
  }
  return true;
});

function codeThatSees(variable: Cursor): Cursor[] {
  const { parent, unit, position } = variable;
  if (!variable.hasGlobalStorage || (parent && isFunction(parent))) return [parent ?? variable];
  const mainFile = resolve(unit.file);
  return unit.cursor.children.filter((top) =>
    [mainFile, position?.file].includes(top.position?.file),
  );
}

/** A read always goes through an implicit conversion, and a write or an escape never does. */
function onlyReads(user: Cursor): boolean {
  if (user.kind !== "CallExpr") return user.kind === "UnexposedExpr";
  // TVM-FFI takes callables by a forwarding reference, but leaves them as they are.
  const name = user.referenced?.qualifiedName ?? "";
  const isMovedPointer =
    name === "std::move" && user.type.bare.spelling.startsWith("tvm::ffi::ObjectPtr<");
  return isMovedPointer || name === "std::forward" || name.startsWith("tvm::ffi::reflection::");
}
