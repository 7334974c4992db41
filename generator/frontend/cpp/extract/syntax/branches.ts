import type { Cursor } from "../../clang/index.js";
import { constantInteger } from "./integers.js";
import type { Scope } from "./expressions.js";

const JUMPS = new Set(["ReturnStmt", "BreakStmt", "ContinueStmt"]);
const LABELS = new Set(["CaseStmt", "DefaultStmt", "LabelStmt"]);

/** The children of a node, without those that constants keep from running. */
export function takenParts(node: Cursor, scope: Scope): Cursor[] {
  switch (node.kind) {
    case "IfStmt":
    case "ConditionalOperator":
      return takenBranch(node, scope) ?? node.children;
    case "SwitchStmt":
      return takenCases(node, scope) ?? node.children;
    case "CompoundStmt":
      // A label can be reached past a jump.
      return node.children.some(isLabel) ? node.children : upToAJump(node.children, scope);
    default:
      return node.children;
  }
}

function takenBranch({ children }: Cursor, scope: Scope): Cursor[] | undefined {
  const [condition, ifTrue, ifFalse, more] = children;
  if (!condition?.isExpression || condition.type.bare.kind !== "Bool" || more) return undefined;
  const value = constantInteger({ cursor: condition, scope });
  if (value === undefined) return undefined;
  const taken = value ? ifTrue : ifFalse;
  return taken ? [condition, taken] : [condition];
}

function takenCases({ children }: Cursor, scope: Scope): Cursor[] | undefined {
  const [tested, body, more] = children;
  if (!tested?.isExpression || body?.kind !== "CompoundStmt" || more) return undefined;
  const value = constantInteger({ cursor: tested, scope });
  if (value === undefined) return undefined;
  const matches = ({ kind, children: parts }: Cursor): boolean => {
    if (kind !== "CaseStmt") return false;
    // GNU's `case 1 ... 3:` has two values before its statement.
    const [low, high = low] = parts.slice(0, -1).map((part) => part.evaluate());
    return typeof low === "bigint" && typeof high === "bigint" && low <= value && value <= high;
  };
  const labels = body.children.map(labelsOf);
  const start = [matches, ({ kind }: Cursor) => kind === "DefaultStmt"]
    .map((isEntry) => labels.findIndex((chain) => chain.some(isEntry)))
    .find((index) => index >= 0);
  return start === undefined ? [] : upToAJump(body.children.slice(start), scope);
}

/** Each of `case 1: case 2: statement`, which nest. */
function labelsOf(statement: Cursor | undefined): Cursor[] {
  return statement && isLabel(statement) ? [statement, ...labelsOf(statement.children.at(-1))] : [];
}

function isLabel({ kind }: Cursor): boolean {
  return LABELS.has(kind);
}

function upToAJump(statements: Cursor[], scope: Scope): Cursor[] {
  const jump = statements.slice(0, -1).findIndex((statement) => alwaysJumps(statement, scope));
  return jump < 0 ? statements : statements.slice(0, jump + 1);
}

function alwaysJumps(statement: Cursor, scope: Scope): boolean {
  if (JUMPS.has(statement.kind)) return true;
  const endsInAJump = (parts: Cursor[] | undefined): boolean =>
    parts?.slice(-1).some((last) => alwaysJumps(last, scope)) ?? false;
  if (statement.kind === "IfStmt") return endsInAJump(takenBranch(statement, scope));
  const isSequence = statement.kind === "CompoundStmt" || isLabel(statement);
  return isSequence && endsInAJump(takenParts(statement, scope));
}
