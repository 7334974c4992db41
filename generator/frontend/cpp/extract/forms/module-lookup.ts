import { pathsBelow, type Path } from "../syntax/paths.js";
import type { Cursor } from "../../clang/index.js";
import type { SourceLocation } from "../../../../model/diagnostic.js";
import { constantText, sameTextAs } from "../syntax/constants.js";
import { NO_SCOPE, subexpressions, trace, unwrap } from "../syntax/expressions.js";
import { isNullLiteral, isOwnCode } from "../syntax/kinds.js";
import { RecordView } from "../syntax/records.js";

/** The definition of `GetFunction` in a subclass of `ModuleObj`. */
export function isModuleLookup(method: Cursor): boolean {
  if (method.kind !== "CXXMethod" || method.spelling !== "GetFunction") return false;
  const owner = method.parent && RecordView.of(method.parent.type);
  return method.arguments.length === 1 && owner?.pathTo("tvm::ffi::ModuleObj") !== undefined;
}

/** What a lookup may return for a name. */
interface Answer {
  name: string;
  /** Absent when the branch leaves the function in a variable. */
  value?: Cursor;
  location?: SourceLocation;
}

/**
 * Reads each `if (name == "...") return ...;`. That is also what vtable macros expand to, and since
 * each project defines its own, they are known by this shape alone.
 */
export function answersOf(lookup: Cursor): Answer[] {
  const [parameter] = lookup.arguments;
  const within = (statement: Cursor | undefined): Answer[] => {
    if (statement?.kind === "CompoundStmt") return statement.children.flatMap(within);
    if (statement?.kind === "ReturnStmt") {
      const base = baseLookup(statement, lookup);
      return base ? answersOf(base) : [];
    }
    const [condition, branch, otherwise] = statement?.kind === "IfStmt" ? statement.children : [];
    if (!parameter || !condition?.isExpression || !branch) return [];
    const { location } = condition;
    const own = comparedNames(condition, parameter).flatMap((name) =>
      valuesReturnedBy(branch).map((value) => ({ name, value, location })),
    );
    return [...(own.length > 0 ? own : within(branch)), ...within(otherwise)];
  };
  return within(lookup.body);
}

/** The first use of the name that `answersOf` does not understand, such as a search in a table. */
export function otherUseOfName(lookup: Cursor): Cursor | undefined {
  const [parameter] = lookup.arguments;
  if (!parameter || !lookup.body) return undefined;
  const isUnderstood = ({ node, up }: Path): boolean => {
    switch (node.kind) {
      case "LambdaExpr":
      case "CXXThrowExpr":
        return true;
      case "VarDecl":
        return isTheName(node.initializer, parameter);
      case "ReturnStmt":
        return baseLookup(node, lookup) !== undefined;
      default:
        if (node.kind === "CallExpr" && node.spelling === "operator<<") return true;
        if (node.kind.endsWith("CastExpr") && node.type.kind === "Void") return true;
        return namesEquated(node, parameter).length > 0 && isInTestOfIf(up);
    }
  };
  const isInsideUnderstood = (path?: Path): boolean =>
    path !== undefined && (isUnderstood(path) || isInsideUnderstood(path.up));
  return [...pathsBelow(lookup.body)].find(
    (path) =>
      path.node.kind === "DeclRefExpr" &&
      isTheName(path.node, parameter) &&
      !isInsideUnderstood(path),
  )?.node;
}

/** Whether only `&&`, `||`, blocks and other `if`s lie between a comparison and the body. */
function isInTestOfIf(path: Path | undefined): boolean {
  if (!path) return true;
  const { kind, operator } = path.node;
  const isPlain = /^(IfStmt|CompoundStmt|ParenExpr|UnexposedExpr)$/.test(kind);
  return (isPlain || operator === "&&" || operator === "||") && isInTestOfIf(path.up);
}

/** The lookup that `return Base::GetFunction(name);` calls. */
function baseLookup(statement: Cursor, lookup: Cursor): Cursor | undefined {
  const [call] = subexpressions(statement).map(unwrap);
  if (call?.kind !== "CallExpr" || call.isDynamicCall) return undefined;
  const base = call.referenced?.definition;
  if (!base?.parent || !lookup.parent || !isModuleLookup(base)) return undefined;
  const ancestors = RecordView.of(lookup.parent.type)?.pathTo(base.parent.qualifiedName) ?? [];
  const passesTheName = isTheName(call.arguments[0], lookup.arguments[0]);
  return ancestors.length > 0 && passesTheName ? base : undefined;
}

function valuesReturnedBy(branch: Cursor): (Cursor | undefined)[] {
  const returned = [...pathsBelow(branch, isOwnCode)]
    .filter(({ node }) => node.kind === "ReturnStmt")
    .flatMap(({ node }) => subexpressions(node));
  return returned.length === 0 ? [undefined] : returned.filter((value) => !isNothing(value));
}

/** `std::nullopt`, `nullptr` or `{}`, however it is converted. */
function isNothing(value: Cursor): boolean {
  const inner = unwrap(value);
  if (isNullLiteral(inner)) return true;
  const isConversion = inner.kind === "CallExpr" && inner.referenced?.kind === "CXXConstructor";
  const library = isConversion && /^(tvm::ffi|std)::/.test(inner.type.bare.spelling);
  return library && inner.arguments.every(isNothing);
}

function comparedNames(condition: Cursor, parameter: Cursor): string[] {
  const test = unwrap(condition);
  if (test.operator === "||" || test.operator === "&&") {
    return test.children.flatMap((side) => comparedNames(side, parameter));
  }
  return namesEquated(test, parameter);
}

function namesEquated(test: Cursor, parameter: Cursor): string[] {
  const sides = equatedTexts(test);
  if (!sides.some((side) => isTheName(side, parameter))) return [];
  return sides.flatMap((cursor) => constantText({ cursor, scope: NO_SCOPE }) ?? []);
}

/** The two sides of `a == b`, `strcmp(a, b) == 0` or `!strcmp(a, b)`. */
function equatedTexts(test: Cursor): Cursor[] {
  if (test.kind === "CallExpr") return test.spelling === "operator==" ? test.arguments : [];
  const [call, zero] = test.children.map(unwrap);
  const wantsZero = test.operator === "!" || (test.operator === "==" && zero?.evaluate() === 0n);
  return wantsZero && call?.kind === "CallExpr" && call.spelling === "strcmp" ? call.arguments : [];
}

function isTheName(text: Cursor | undefined, parameter: Cursor | undefined): boolean {
  if (!text || !parameter) return false;
  const { cursor } = trace({ cursor: text, scope: NO_SCOPE });
  return parameter.equals(cursor.referenced) || isTheName(sameTextAs(cursor), parameter);
}
