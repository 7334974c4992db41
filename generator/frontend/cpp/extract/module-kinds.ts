import type { Cursor, Type } from "../clang/index.js";
import { distinct } from "../../../model/collections.js";
import { className } from "../contracts/tensor-api.js";
import { constantText, returnedValue } from "./syntax/constants.js";
import { oncePerDeclaration } from "./syntax/cursor-map.js";
import { NO_SCOPE, subexpressions, trace } from "./syntax/expressions.js";
import { isLibraryCode, isNullLiteral, isOwnCode } from "./syntax/kinds.js";
import { pathsBelow } from "./syntax/paths.js";
import { RecordView } from "./syntax/records.js";

/** A module that a function returns: one of that kind, or whatever another file's function does. */
export type ModuleOrigin = { kind: string } | { usr: string };

/** What a subclass of `ModuleObj` answers to `kind()`, or else its name. */
export function moduleKindOf(declaration: Cursor): string {
  const method = RecordView.of(declaration.type)?.lookup("kind")?.found[0].definition;
  const cursor = method && returnedValue(method);
  return (cursor && constantText({ cursor, scope: NO_SCOPE })) ?? declaration.spelling;
}

/** Where each module that a function returns comes from; nothing if one of them is unknown. */
export const moduleOriginsOf: (callable: Cursor) => ModuleOrigin[] | undefined = oncePerDeclaration(
  undefined,
  (callable) => {
    if (callable.isVirtualMethod || !holdsModule(callable.resultType)) return undefined;
    const body = callable.definition?.body;
    if (!body) return [{ usr: callable.usr }];
    const origins = [...pathsBelow(body, isOwnCode)]
      .filter(({ node }) => node.kind === "ReturnStmt")
      .flatMap(({ node }) => subexpressions(node).map(originsOf));
    // The compiler drops a `return` that has an error.
    const isWhole = callable.unit
      .errors()
      .every(({ position }) => position?.file !== body.extent?.file);
    return isWhole ? joined(origins) : undefined;
  },
);

function holdsModule(type: Type): boolean {
  const name = className(type);
  if (name === "tvm::ffi::Module") return true;
  const [held] = type.bare.templateArguments;
  if (!held || !/^(tvm::ffi::(Optional|ObjectPtr)|std::optional)$/.test(name)) return false;
  return holdsModule(held) || RecordView.of(held)?.pathTo("tvm::ffi::ModuleObj") !== undefined;
}

function joined(lists: (ModuleOrigin[] | undefined)[]): ModuleOrigin[] | undefined {
  return lists.every((list) => list !== undefined) ? distinct(lists.flat()) : undefined;
}

function originsOf(value: Cursor): ModuleOrigin[] | undefined {
  const { cursor } = trace({ cursor: value, scope: NO_SCOPE });
  if (isNullLiteral(cursor)) return [];
  if (cursor.kind === "ConditionalOperator") return joined(cursor.children.slice(1).map(originsOf));
  const callee = cursor.kind === "CallExpr" ? cursor.referenced : undefined;
  if (!callee || !holdsModule(cursor.type)) return undefined;
  if (!isLibraryCode(callee)) return moduleOriginsOf(callee);
  if (callee.kind === "CXXConstructor") return joined(cursor.arguments.map(originsOf));
  const [made] = callee.qualifiedName === "tvm::ffi::make_object" ? callee.templateArguments : [];
  const declaration = typeof made === "object" ? made.bare.declaration : undefined;
  return declaration && [{ kind: moduleKindOf(declaration) }];
}
