import type { Cursor, Type } from "../clang/index.js";
import { mayJumpOut, partsOfIf } from "./control-flow.js";
import { isScalar } from "./conversions.js";
import type { Functions } from "./functions.js";
import { Locals } from "./locals.js";
import { holdsTensor, isTuple, recordName } from "./tensor-api.js";
import { make, type Term } from "./terms.js";

/** Predicates and encoders are short; a longer function's result stays unknown. */
const MAX_STATEMENTS = 12;

/** What a function returns, in terms of its parameters. */
export function readResult(definition: Cursor, functions: Functions): Term {
  const locals = new Locals(definition, functions);

  const ofBranch = (branch: Cursor | undefined): Term => {
    if (branch?.kind !== "CompoundStmt") return branch ? ofSequence([branch]) : null;
    const isReadable =
      branch.children.length <= MAX_STATEMENTS && functions.errors.isIntact(branch);
    return isReadable ? ofSequence(branch.children) : null;
  };

  const ofSequence = ([statement, ...rest]: Cursor[]): Term => {
    if (!statement) return null;
    if (statement.kind === "ReturnStmt") {
      const [value] = statement.children;
      if (!value || mayJumpOut(value)) return null;
      locals.pass(value);
      return locals.expressions.read(value);
    }
    if (!mayJumpOut(statement)) {
      if (statement.kind !== "DeclStmt") locals.pass(statement);
      else statement.children.forEach((variable) => locals.declare(variable));
      return ofSequence(rest);
    }
    const parts = statement.kind === "IfStmt" ? partsOfIf(statement) : undefined;
    if (!parts || parts.setup.length > 0 || mayJumpOut(parts.condition)) return null;
    locals.pass(parts.condition);
    const condition = locals.expressions.read(parts.condition);
    // A branch that may run off its end has an unknown result.
    const then = ofBranch(parts.then);
    return make("choose", [
      condition,
      then,
      parts.otherwise ? ofBranch(parts.otherwise) : ofSequence(rest),
    ]);
  };

  return ofBranch(definition.body);
}

/** Other types have no terms. */
export function canBeATerm(result: Type): boolean {
  const type = result.bare;
  if (type.kind !== "Record") return isScalar(type);
  return recordName(type) !== undefined || isTuple(type) || holdsTensor(type);
}
