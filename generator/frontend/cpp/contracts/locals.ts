import type { Cursor } from "../clang/index.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { parametersOf } from "./calls.js";
import { Expressions } from "./expressions.js";
import type { Functions } from "./functions.js";
import { isTuple, recordName } from "./tensor-api.js";
import { field, isExtent, item, make, operandsOf, parameter, RECORDS, type Term } from "./terms.js";

interface Local {
  term: Term;
  /** The references and pointers to it, and what it refers or points to. */
  aliases: Local[];
}

/** The values of a function's variables, front to back. One that may have changed is forgotten. */
export class Locals {
  readonly expressions: Expressions;
  readonly #locals = new CursorMap<Local>();
  /** Searching for writes visits every node, so it waits until a value is needed. */
  #unsearched: Cursor[] = [];
  #symbols = 0;

  constructor(
    definition: Cursor,
    private readonly functions: Functions,
  ) {
    const valueOf = (variable: Cursor): Term | undefined => {
      const local = this.#locals.get(variable);
      if (local?.term != null) this.#forgetWritten();
      return local?.term;
    };
    this.expressions = new Expressions({ valueOf, resultOf: functions.resultOf });
    parametersOf(definition).forEach((variable, index) => this.define(variable, parameter(index)));
  }

  /** Takes account of code that runs next. */
  pass(node: Cursor): void {
    this.#unsearched.push(node);
  }

  /** Gives a variable a value that the code passed so far does not change. */
  define(variable: Cursor, term: Term): Local {
    if (term !== null) this.#forgetWritten();
    const local = { term, aliases: [] };
    this.#locals.set(variable, local);
    return local;
  }

  /** Records a variable or a structured binding. */
  declare(variable: Cursor): void {
    const { initializer, spelling, type } = variable;
    if (!initializer || variable.hasGlobalStorage) return this.pass(variable);
    // With the initializer as the root, being bound to a reference does not count as a write.
    this.pass(initializer);
    const isIndirect = type.canonical.pointee.kind !== "Invalid";
    this.define(variable, null);
    const term =
      !isIndirect && this.functions.matchers.isSymbol(type)
        ? make("symbol", [], `${spelling}#${this.#symbols++}`)
        : this.expressions.read(initializer);
    const bindings = variable.children.filter(({ kind }) => kind === "UnexposedDecl");
    const values = bindings.map((_, index) => partOf(term, variable, index));
    const declared = [variable, ...bindings].map((each, index) =>
      this.define(each, named([term, ...values][index] ?? null, each.spelling)),
    );
    // A copy of a pointer to a tensor's elements cannot change the original. A reference to it can.
    if (!isIndirect || (type.canonical.kind === "Pointer" && operandsOf(term, "field", "data")))
      return;
    if (term === null || values.includes(null)) return this.pass(variable);
    for (const name of initializer.descendants().concat(initializer)) {
      const target = name.kind === "DeclRefExpr" && name.referenced;
      const local = target && this.#locals.get(target);
      if (!local) continue;
      local.aliases.push(...declared);
      declared.forEach(({ aliases }) => aliases.push(local));
    }
  }

  #forgetWritten(): void {
    const { writes, matchers } = this.functions;
    const isWatched = (variable: Cursor): boolean =>
      this.#locals.get(variable)?.term != null && !matchers.isSymbol(variable.type);
    for (const node of this.#unsearched.splice(0)) {
      for (const { variable, use } of writes.find(node, isWatched)) {
        const local = this.#locals.get(variable);
        // Writing to a tensor's elements changes nothing that a contract is about.
        const isOnlyRead = use.up?.node.kind === "UnexposedExpr";
        if (!isOnlyRead || !operandsOf(local?.term, "field", "data")) forget(local);
      }
    }
  }
}

function partOf(whole: Term, { type }: Cursor, index: number): Term {
  const name = RECORDS[recordName(type) ?? ""]?.[index];
  if (name) return field(whole, name);
  return isTuple(type) ? item(whole, index) : null;
}

/** An extent takes the name of the first variable that holds it, for the SDK's documentation. */
function named(term: Term, name: string): Term {
  return isExtent(term) ? { name, ...term } : term;
}

function forget(local: Local | undefined): void {
  if (!local || local.term === null) return;
  local.term = null;
  local.aliases.forEach(forget);
}
