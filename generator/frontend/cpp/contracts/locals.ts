import type { Cursor } from "../clang/index.js";
import { parametersOf } from "./calls.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { Expressions, type Scope } from "./expressions.js";
import { parameter, type Term } from "./terms.js";
import type { Writes } from "./writes.js";

interface Local {
  term: Term;
  /** The references and pointers to it, and what it refers or points to. */
  aliases: Local[];
}

/** The values of a function's variables, front to back. One that may have changed is forgotten. */
export class Locals {
  readonly expressions: Expressions;
  readonly #locals = new CursorMap<Local>();

  /** Without `writes`, every variable is taken to keep its first value, and is read on demand. */
  constructor(
    definition: Cursor,
    resultOf: Scope["resultOf"],
    private readonly writes?: Writes,
  ) {
    const valueOf = (variable: Cursor): Term | undefined => {
      const isNew = !writes && variable.kind === "VarDecl" && !this.#locals.get(variable);
      if (isNew) this.declare(variable);
      return this.#locals.get(variable)?.term;
    };
    this.expressions = new Expressions({ valueOf, resultOf });
    parametersOf(definition).forEach((variable, index) => {
      this.#locals.set(variable, { term: parameter(index), aliases: [] });
    });
  }

  /** Takes account of code that runs next. */
  pass(node: Cursor): void {
    const isWatched = (variable: Cursor): boolean => this.#locals.get(variable)?.term != null;
    for (const { variable } of this.writes?.find(node, isWatched) ?? []) {
      forget(this.#locals.get(variable));
    }
  }

  declare(variable: Cursor): void {
    const initializer = variable.kind === "VarDecl" ? variable.initializer : undefined;
    if (!initializer || variable.hasGlobalStorage) return this.pass(variable);
    // With the initializer as the root, being bound to a reference does not count as a write.
    this.pass(initializer);
    const local: Local = { term: null, aliases: [] };
    this.#locals.set(variable, local);
    local.term = this.expressions.read(initializer);
    if (variable.type.canonical.pointee.kind === "Invalid") return;
    if (local.term === null) return this.pass(variable);
    for (const name of variable.descendants().filter(({ kind }) => kind === "DeclRefExpr")) {
      const target = name.referenced && this.#locals.get(name.referenced);
      if (!target) continue;
      target.aliases.push(local);
      local.aliases.push(target);
    }
  }
}

function forget(local: Local | undefined): void {
  if (!local || local.term === null) return;
  local.term = null;
  local.aliases.forEach(forget);
}
