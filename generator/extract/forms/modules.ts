import type { Cursor } from "../../clang/index.js";
import { readCallable, readFunctionValue, readPackedCallable } from "../callable.js";
import { Unbindable } from "../faults.js";
import { documentationOf } from "../function-facts.js";
import { constantText, returnedValue } from "../syntax/constants.js";
import { NO_SCOPE, subexpressions, unwrap } from "../syntax/expressions.js";
import { RecordView } from "../syntax/records.js";
import type { TypeResolver } from "../types/resolver.js";
import type { CallableFacts, ModuleFacts, Registration } from "../unit-facts.js";

/** The definition of `GetFunction` in a subclass of `ModuleObj`. */
export function isModuleLookup(method: Cursor): boolean {
  if (method.kind !== "CXXMethod" || method.spelling !== "GetFunction") return false;
  const owner = method.parent && RecordView.of(method.parent.type);
  return method.arguments.length === 1 && owner?.pathTo("tvm::ffi::ModuleObj") !== undefined;
}

/**
 * Reads each `if (name == "...") return ...;`. That is also what vtable macros expand to, and since
 * each project defines its own, they are known by this shape alone.
 */
export function readModule(types: TypeResolver, lookup: Cursor): Registration[] {
  const [parameter] = lookup.arguments;
  if (!parameter || !lookup.parent || !lookup.body) return [];
  const module = describeModule(lookup.parent);
  return [...branches(lookup.body)].flatMap(({ condition, branch }) =>
    comparedNames(condition, parameter).map((name): Registration => {
      const { location } = condition;
      try {
        return {
          kind: "module-function",
          module,
          name,
          callable: readBranch(types, branch),
          location,
        };
      } catch (error) {
        if (error instanceof Unbindable)
          return error.toRegistration(`${module.kind}.${name}`, location);
        throw error;
      }
    }),
  );
}

function describeModule(declaration: Cursor): ModuleFacts {
  const method = RecordView.of(declaration.type)?.lookup("kind")?.found[0].definition;
  const cursor = method && returnedValue(method);
  const kind = (cursor && constantText({ cursor, scope: NO_SCOPE })) ?? declaration.spelling;
  return { kind, location: declaration.location, doc: documentationOf(declaration) };
}

function* branches(statement: Cursor): Generator<{ condition: Cursor; branch: Cursor }> {
  if (statement.kind === "CompoundStmt") {
    for (const child of statement.children) yield* branches(child);
  } else if (statement.kind === "IfStmt") {
    const [condition, branch, otherwise] = statement.children;
    if (condition?.isExpression && branch) yield { condition, branch };
    if (otherwise) yield* branches(otherwise);
  }
}

function comparedNames(condition: Cursor, parameter: Cursor): string[] {
  const test = unwrap(condition);
  if (test.operator === "||")
    return test.children.flatMap((side) => comparedNames(side, parameter));
  const sides = test.kind === "CallExpr" && test.spelling === "operator==" ? test.arguments : [];
  if (!sides.some((side) => parameter.equals(unwrap(side).referenced))) return [];
  return sides.flatMap((cursor) => constantText({ cursor, scope: NO_SCOPE }) ?? []);
}

function readBranch(types: TypeResolver, branch: Cursor): CallableFacts {
  const last = branch.kind === "CompoundStmt" ? branch.children.at(-1) : branch;
  const [cursor] = last?.kind === "ReturnStmt" ? subexpressions(last) : [];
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
