import type { Cursor } from "../clang/index.js";
import { NeedsReparse, Unbindable } from "./faults.js";
import { Site } from "./forms/form.js";
import { formOf } from "./forms/index.js";
import { constantInteger } from "./syntax/constants.js";
import { bindArguments, namedDeclaration, NO_SCOPE, trace } from "./syntax/expressions.js";
import type { Operand, Scope } from "./syntax/expressions.js";
import { isFunction, isLibraryCode } from "./syntax/kinds.js";
import { isUnresolvedRegistration, patternMayRegister } from "./templates.js";
import type { TypeResolver } from "./types/resolver.js";
import type { Registration } from "./unit-facts.js";

export interface Effects {
  registrations: Registration[];
  /** The USRs of the functions that were called but are defined in another unit. */
  calls: string[];
}

/** Standard functions that call what they are given before they return. */
const INVOKERS = new Set(["std::call_once", "std::invoke", "std::for_each", "std::apply"]);

/** Follows code as it would run, into the functions that it calls, and reads what it registers. */
export class Walker {
  /** Every function that was entered, by `identify`. */
  readonly entered = new Map<string, Cursor>();
  /** Functions that are running, or that register nothing whatever they are given. */
  readonly #skipped = new Set<string>();
  /** Counts the steps that could go another way with other arguments. */
  #decisions = 0;
  /** By USR: templates, and what they call, that were found to register nothing. */
  readonly #harmless = new Set<string>();
  #effects: Effects = { registrations: [], calls: [] };

  constructor(private readonly types: TypeResolver) {}

  /** Runs functions and the initializers of variables. */
  run(declarations: Cursor[]): Effects {
    this.#effects = { registrations: [], calls: [] };
    this.#skipped.clear();
    for (const declaration of declarations) {
      if (isFunction(declaration)) this.#enter(declaration, NO_SCOPE);
      else this.#visit(declaration, NO_SCOPE);
    }
    return { ...this.#effects, calls: [...new Set(this.#effects.calls)] };
  }

  #enter(definition: Cursor, scope: Scope): void {
    const key = identify(definition);
    if (this.#skipped.has(key)) return;
    this.#skipped.add(key);
    this.entered.set(key, definition);
    const progress = (): number => this.#effects.registrations.length + this.#decisions;
    const before = progress();
    for (const part of definition.children) this.#visit(part, scope);
    if (progress() > before) this.#skipped.delete(key);
  }

  /** Operands come before their call. No recursion: a chain nests as deep as it is long. */
  #visit(root: Cursor, scope: Scope): void {
    const pending = [root];
    const reversed: Cursor[] = [];
    for (let cursor = pending.pop(); cursor; cursor = pending.pop()) {
      // A lambda or a local class does nothing until something calls it.
      if (cursor.kind === "LambdaExpr") continue;
      if (cursor.isDeclaration && cursor.kind !== "VarDecl") continue;
      reversed.push(cursor);
      const parts = cursor.kind === "IfStmt" ? takenParts(cursor, scope) : cursor.children;
      const pruned = parts !== cursor.children;
      if (pruned && cursor.children[0]?.evaluate() === undefined) this.#decisions++;
      for (const part of parts) pending.push(part);
    }
    for (const cursor of reversed.reverse()) {
      if (cursor.kind === "CallExpr") this.#call(cursor, scope);
      else if (isUnresolvedRegistration(cursor)) {
        const fault = new Unbindable("broken-registration", "the call did not compile");
        this.#effects.registrations.push(fault.toRegistration(undefined, cursor.location));
      }
    }
  }

  #call(call: Cursor, scope: Scope): void {
    const callee = calledFunction(call, scope);
    if (call.referenced?.kind === "ParmDecl") this.#decisions++;
    if (!callee) return;
    const operands = (): Operand[] => call.arguments.map((cursor) => ({ cursor, scope }));
    const form = formOf(callee);
    if (form) {
      this.#effects.registrations.push(new Site(this.types, call, callee, operands()).read(form));
    } else if (!isLibraryCode(callee)) {
      this.#follow(callee, call, scope);
    } else if (INVOKERS.has(callee.qualifiedName)) {
      for (const operand of operands()) {
        const { cursor, scope: lambdaScope } = trace(operand);
        const members = cursor.kind === "LambdaExpr" ? cursor.type.declaration?.children : [];
        const invoked = members?.find(({ kind }) => kind === "CXXMethod");
        if (invoked) this.#enter(invoked, lambdaScope);
      }
    }
  }

  #follow(callee: Cursor, call: Cursor, scope: Scope): void {
    const definition = callee.definition;
    if (definition?.body) {
      this.#enter(definition, bindArguments(definition, { cursor: call, scope }));
    } else if (callee.template?.definition) {
      const unknown =
        call.unit.options.incomplete &&
        patternMayRegister(callee.template.definition, this.#harmless);
      if (unknown) throw new NeedsReparse({ incomplete: false });
    } else if (callee.hasExternalLinkage) {
      this.#effects.calls.push(callee.usr);
    }
  }
}

/** The lambdas of one macro expansion share a USR. */
export function identify(definition: Cursor): string {
  return `${definition.usr}@${definition.hash}`;
}

/** Also through a parameter or a constant that points to a function. */
function calledFunction(call: Cursor, scope: Scope): Cursor | undefined {
  const callee = call.referenced;
  if (callee && isFunction(callee)) return callee;
  const [cursor] = call.children;
  const named = cursor && namedDeclaration({ cursor, scope });
  return named && isFunction(named) ? named : undefined;
}

/** Leaves out the branch that a constant condition never takes. */
function takenParts(statement: Cursor, scope: Scope): Cursor[] {
  const [condition, ifTrue, ifFalse] = statement.children;
  const isTest = condition?.isExpression && condition.type.bare.kind === "Bool";
  const value = isTest ? constantInteger({ cursor: condition, scope }) : undefined;
  if (value === undefined) return statement.children;
  const taken = value ? ifTrue : ifFalse;
  return taken ? [taken] : [];
}
