import type { Cursor } from "../../clang/index.js";
import { readCallable, readFunctionValue, readPackedCallable } from "../callable.js";
import { Unbindable } from "../unbindable.js";
import { documentationOf } from "../function-facts.js";
import { moduleKindOf } from "../module-kinds.js";
import { NO_SCOPE } from "../syntax/expressions.js";
import type { TypeResolver } from "../types/resolver.js";
import type { CallableFacts, ModuleFacts, Registration } from "../unit-facts.js";
import { answersOf, otherUseOfName } from "./module-lookup.js";

export function readModule(types: TypeResolver, lookup: Cursor): Registration[] {
  if (!lookup.parent) return [];
  const module = describeModule(lookup.parent);
  const functions = answersOf(lookup).map(({ name, value, location }): Registration => {
    try {
      return { kind: "module-function", module, name, callable: readValue(types, value), location };
    } catch (error) {
      if (!(error instanceof Unbindable)) throw error;
      return error.toRegistration(`${module.kind}.${name}`, location);
    }
  });
  const use = otherUseOfName(lookup);
  if (!use) return functions;
  const reason = `the module "${module.kind}" looks some of its functions up at run time`;
  return [
    ...functions,
    new Unbindable("run-time-lookup", reason).toRegistration(undefined, use.location),
  ];
}

function describeModule(declaration: Cursor): ModuleFacts {
  return {
    kind: moduleKindOf(declaration),
    location: declaration.location,
    doc: documentationOf(declaration),
  };
}

function readValue(types: TypeResolver, cursor: Cursor | undefined): CallableFacts {
  if (!cursor) return { signature: "packed", shift: 0 };
  const callable = readFunctionValue(types, { cursor, scope: NO_SCOPE });
  if (callable.signature !== "packed") return callable;

  // A packed lambda that hands a method and its own arguments to an unpacker is that method.
  const parts = cursor.descendants();
  for (const call of parts.filter(({ kind }) => kind === "CallExpr")) {
    const method = call.arguments.find(isMethodPointer);
    if (
      method &&
      call.arguments.some(({ type }) => type.bare.spelling === "tvm::ffi::PackedArgs")
    ) {
      return readCallable(types, { cursor: method, scope: NO_SCOPE }, { hidesSelf: true });
    }
  }
  const method = parts.find(isMethodPointer);
  return method ? readPackedCallable({ cursor: method, scope: NO_SCOPE }) : callable;
}

function isMethodPointer(cursor: Cursor): boolean {
  if (!cursor.isExpression) return false;
  const type = cursor.type.bare;
  return type.kind === "MemberPointer" && type.pointee.kind === "FunctionProto";
}
