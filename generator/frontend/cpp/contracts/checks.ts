import type { Cursor } from "../clang/index.js";
import { resolveCall, unconditionalParts, unwrap } from "./calls.js";
import { mayJumpOut, partsOfIf } from "./control-flow.js";
import type { Functions } from "./functions.js";
import { Locals } from "./locals.js";
import { isStraight } from "./parse-damage.js";
import { exhaustiveSwitch } from "./switches.js";
import { contains, make, not, type Term } from "./terms.js";

/** Terms that are true whenever a function returns, from the checks that every path passes. */
export function readChecks(definition: Cursor, functions: Functions): Term[] {
  const body = definition.body;
  if (body?.kind !== "CompoundStmt") return [];
  // Looking for jumps and writes visits every node, and most of a body follows its last check.
  // So a careless walk from the end finds that check, and the careful one ends there.
  const careless = new CheckWalk(definition, functions, false);
  const last = body.children.findLastIndex((statement) => {
    careless.statement(statement);
    return careless.demands.length > 0;
  });
  const careful = new CheckWalk(definition, functions, true);
  careful.block(body, last + 1);
  return careful.demands;
}

/** Each step answers whether every path that has not thrown goes on to the next statement. */
class CheckWalk {
  readonly demands: Term[] = [];
  readonly #locals: Locals;

  constructor(
    definition: Cursor,
    private readonly functions: Functions,
    private readonly careful: boolean,
  ) {
    const writes = careful ? functions.writes : undefined;
    this.#locals = new Locals(definition, functions.resultOf, writes);
  }

  block(block: Cursor, end?: number): boolean {
    return block.children
      .slice(0, end)
      .every(
        (statement, index) =>
          (!this.careful || this.functions.damage.isIntactUpTo(block, index)) &&
          this.statement(statement),
      );
  }

  statement(statement: Cursor): boolean {
    switch (statement.kind) {
      case "CompoundStmt":
        return this.block(statement);
      case "DeclStmt":
        return statement.children.every((declaration) => this.statement(declaration));
      case "VarDecl":
        return this.#variable(statement);
      case "IfStmt":
        return this.#if(statement);
      case "SwitchStmt":
        return this.#switch(statement);
      case "DoStmt":
        return this.#do(statement);
      case "ReturnStmt":
        statement.children.forEach((value) => this.statement(value));
        return false;
      default:
        if (unwrap(statement).kind === "ConditionalOperator") return this.#if(unwrap(statement));
        if (!this.#pass(statement)) return false;
        if (statement.isExpression) this.#followCalls(statement);
        return true;
    }
  }

  /** Steps over code whose checks, if it has any, do not count. */
  #pass(node: Cursor): boolean {
    if (!this.careful) return true;
    this.#locals.pass(node);
    const mayHaveLostAJump =
      this.functions.damage.exists && !isStraight(node) && !node.isDeclaration;
    return !mayHaveLostAJump && !mayJumpOut(node);
  }

  #variable(variable: Cursor): boolean {
    if (this.careful && mayJumpOut(variable)) return false;
    this.#locals.declare(variable);
    const initializer = variable.initializer;
    if (initializer && !variable.hasGlobalStorage) this.#followCalls(initializer);
    return true;
  }

  #if(statement: Cursor): boolean {
    const parts = partsOfIf(statement);
    const { throws } = this.functions;
    const thenThrows = throws.always(parts?.then);
    if (!parts || !(thenThrows || throws.always(parts.otherwise)) || isDebugCheck(statement)) {
      return this.#pass(statement);
    }
    if (![...parts.setup, parts.condition].every((part) => this.statement(part))) return false;
    const condition = this.#locals.expressions.read(parts.condition);
    this.#demand(thenThrows ? not(condition) : condition);
    const survivor = thenThrows ? parts.otherwise : parts.then;
    return !survivor || this.statement(survivor);
  }

  #switch(statement: Cursor): boolean {
    const parts = exhaustiveSwitch(statement, this.functions.throws);
    if (parts && !this.functions.damage.exists && this.statement(parts.tested)) {
      const { expressions } = this.#locals;
      const tested = expressions.read(parts.tested);
      const matches = parts.cases.map((value) => make("==", [tested, expressions.read(value)]));
      this.#demand(matches.reduce((any, match) => make("||", [any, match]), 0));
    }
    return this.#pass(statement);
  }

  /** The first round always runs, up to a `break` or `continue`. */
  #do(statement: Cursor): boolean {
    const [body, condition] = statement.children;
    const runsOnce = condition?.evaluate() === 0n;
    return (body !== undefined && this.statement(body) && runsOnce) || this.#pass(statement);
  }

  #followCalls(expression: Cursor): void {
    for (const node of unconditionalParts(expression)) {
      const call = node.kind === "CallExpr" ? resolveCall(node) : undefined;
      if (!call) continue;
      for (const term of this.functions.preconditionsOfCall(call, this.#locals.expressions)) {
        this.#demand(term);
      }
    }
  }

  #demand(term: Term): void {
    if (term === 0 || contains(term, "parameter")) this.demands.push(term);
  }
}

/** Like `assert`, these vanish under NDEBUG, which the library may have been built with. */
function isDebugCheck(statement: Cursor): boolean {
  const at = statement.expansionPosition;
  const [name] = at ? statement.unit.tokens({ ...at, start: at.offset, end: at.offset + 1 }) : [];
  return /(^|_)DCHECK/.test(name?.text ?? "");
}
