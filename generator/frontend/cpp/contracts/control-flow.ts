import type { Cursor } from "../clang/index.js";
import { definitionOf, isKernel, isLibraryName, resolveCall, unconditionalParts } from "./calls.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { hasAttribute, isOwnCode } from "../extract/syntax/kinds.js";
import { RecordView } from "../extract/syntax/records.js";
import { textOf } from "../extract/syntax/source-text.js";
import { pathsBelow, type Path } from "../extract/syntax/paths.js";

export interface IfParts {
  /** An init-statement, or a variable that the condition declares. */
  setup: Cursor[];
  condition: Cursor;
  then: Cursor;
  otherwise?: Cursor;
}

/** Of an `if` statement, or of a `?:` expression. */
export function partsOfIf(statement: Cursor): IfParts | undefined {
  const start = statement.children.findIndex((child) => child.isExpression);
  const [condition, then, otherwise, more] = statement.children.slice(start);
  // libclang lists `if (expression; condition) then` as it does `if (condition) then else`.
  const hasInit = more || (otherwise && then?.isExpression && then.type.canonical.kind === "Bool");
  const setup = statement.children.slice(0, start);
  return condition && then && !hasInit && setup.length < 2
    ? { setup, condition, then, otherwise }
    : undefined;
}

const LOOPS = ["ForStmt", "CXXForRangeStmt", "WhileStmt", "DoStmt"];
const ANY_JUMP = /(Return|Goto|Break|Continue)Stmt$/;
const JUMPS = ["ReturnStmt", "GotoStmt", "IndirectGotoStmt"];

/** Whether control may leave a statement other than by its end or by a throw. */
export function mayJumpOut(statement: Cursor): boolean {
  // One call of libclang settles most cases; the search below makes one for each node.
  if (![statement, ...statement.descendants()].some(({ kind }) => ANY_JUMP.test(kind)))
    return false;
  for (const path of pathsBelow(statement, isOwnCode)) {
    const { kind } = path.node;
    if (JUMPS.includes(kind)) return true;
    if (kind === "BreakStmt" && !isInside(path, [...LOOPS, "SwitchStmt"])) return true;
    if (kind === "ContinueStmt" && !isInside(path, LOOPS)) return true;
  }
  return false;
}

function isInside({ up }: Path, kinds: string[]): boolean {
  return up !== undefined && (kinds.includes(up.node.kind) || isInside(up, kinds));
}

/**
 * Whether a build with other flags may not reach a part of a statement: it is under `#if`, or an
 * `#if` before it may hide a `return` or another branch. A throw there usually says that this build
 * lacks a feature, and the SDK may be used with a build that has it.
 */
export function dependsOnBuild(parent: Cursor, part: Cursor): boolean {
  const length = (part.extent?.start ?? 0) - (parent.extent?.start ?? 0);
  const before = textOf(parent).slice(0, Math.max(length, 0));
  const [opened = 0, closed] = [/^\s*#\s*if/gm, /^\s*#\s*endif/gm].map(
    (line) => before.match(line)?.length ?? 0,
  );
  return (
    opened !== closed || (opened > 0 && (parent.kind === "IfStmt" || /\breturn\b/.test(before)))
  );
}

/** These do not return, but reject nothing: release builds drop asserts, and the rest are jumps. */
const NOT_REJECTIONS = /^(_|(std::)?(unreachable|(sig)?longjmp)$)/;

/** Recognises code that always ends in an exception. */
export class Throws {
  readonly #known = new CursorMap<boolean>();

  constructor(private readonly isIntact: (statement: Cursor) => boolean) {}

  always(statement: Cursor | undefined): boolean {
    if (!statement) return false;
    if (statement.isExpression) {
      for (const part of unconditionalParts(statement)) if (this.raises(part)) return true;
      return false;
    }
    // The first round of a `do` loop always runs.
    if (statement.kind === "DoStmt") return this.always(statement.children[0]);
    if (statement.kind !== "CompoundStmt") return false;
    const first = statement.children.findIndex(
      (child) => this.always(child) && !dependsOnBuild(statement, child),
    );
    return (
      first >= 0 && !statement.children.slice(0, first).some(mayJumpOut) && this.isIntact(statement)
    );
  }

  /** Whether one node of an expression throws, leaving its operands aside. */
  raises(part: Cursor): boolean {
    if (part.kind === "CXXThrowExpr") return true;
    if (part.kind !== "CallExpr") return false;
    const call = resolveCall(part);
    if (call && !call.isDependent && !NOT_REJECTIONS.test(call.name) && !isKernel(call.callee)) {
      if (this.#neverReturns(call.callee)) return true;
    }
    if (call && call.callee.kind !== "CXXConstructor") return false;
    // Streaming macros, TVM_FFI_THROW among them, make a temporary whose destructor throws.
    const type = part.type.canonical;
    const record = type.kind === "Record" ? type.declaration : undefined;
    if (!record) return false;
    return this.#known.remember(record, false, () => {
      if (record.qualifiedName.startsWith("std::")) return false;
      const destructor = RecordView.ofDeclaration(record)?.members.find(
        ({ kind }) => kind === "CXXDestructor",
      );
      return destructor !== undefined && this.#neverReturns(destructor);
    });
  }

  #neverReturns(callee: Cursor): boolean {
    return this.#known.remember(callee, false, () => {
      if (isMarkedNoReturn(callee)) return true;
      return !isLibraryName(callee.qualifiedName) && this.always(definitionOf(callee)?.body);
    });
  }
}

function isMarkedNoReturn(callee: Cursor): boolean {
  if (callee.type.spelling.endsWith("__attribute__((noreturn))")) return true;
  return [callee.canonical, callee].some((declaration) => hasAttribute(declaration, "noreturn"));
}
