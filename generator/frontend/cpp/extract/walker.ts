import type { Cursor } from "../clang/index.js";
import { placeKey } from "../../../model/diagnostic.js";
import { callGraphOf, functionId } from "./call-graph.js";
import { CallTargets, type Target } from "./call-targets.js";
import { NeedsInstances, notAtLoad, Unbindable } from "./unbindable.js";
import { Site } from "./forms/form.js";
import { formOf } from "./forms/index.js";
import { takenParts } from "./syntax/branches.js";
import { functionBehind } from "./syntax/callees.js";
import { bindArguments, NO_SCOPE, type Operand, type Scope } from "./syntax/expressions.js";
import { isFunction } from "./syntax/kinds.js";
import { isUnresolvedRegistration } from "./templates.js";
import type { TypeResolver } from "./types/resolver.js";
import type { Effects, Registration } from "./unit-facts.js";

/** Follows code as it would run, into the functions that it calls, and reads what it registers. */
export class Walker {
  /** Every function that was entered, by `identify`. */
  readonly entered = new Map<string, Cursor>();
  /** The functions that are running, and whether each has called itself. */
  readonly #running = new Map<string, boolean>();
  /** Functions that register nothing whatever they are given. */
  readonly #inert = new Set<string>();
  /** Counts the steps that could go another way with other arguments. */
  #decisions = 0;
  readonly #targets = new CallTargets();
  /** The lambdas that this run has met. */
  #lambdas: Cursor[] = [];
  #skippedATemplate = false;
  #effects: Effects = { registrations: [], calls: [] };

  constructor(private readonly types: TypeResolver) {}

  /** Runs functions, variables and initializers. */
  run(declarations: Cursor[]): Effects {
    const effects = this.#runEach(declarations);
    const registrations = [...effects.registrations, ...this.#reportUncalledLambdas()];
    return { registrations, calls: [...new Set(effects.calls)] };
  }

  #runEach(declarations: Cursor[]): Effects {
    this.#effects = { registrations: [], calls: [] };
    this.#lambdas = [];
    this.#inert.clear();
    for (const declaration of declarations) {
      if (isFunction(declaration)) this.#enter(declaration, NO_SCOPE);
      else this.#visit(declaration, NO_SCOPE);
    }
    return this.#effects;
  }

  #enter(definition: Cursor, scope: Scope): void {
    const key = identify(definition);
    if (this.#running.has(key)) return void this.#running.set(key, true);
    if (this.#inert.has(key)) return;
    this.#running.set(key, false);
    this.entered.set(key, definition);
    const { registrations } = this.#effects;
    const [registered, decided] = [registrations.length, this.#decisions];
    for (const part of definition.children) this.#visit(part, scope);
    if (registrations.length === registered) {
      if (this.#decisions === decided) this.#inert.add(key);
    } else if (this.#running.get(key)) {
      // The function is recursive. One more visit, with unknown arguments, covers the deeper calls.
      for (const part of definition.children) this.#visit(part, NO_SCOPE);
    }
    this.#running.delete(key);
  }

  /** Operands come before their call. No recursion: a chain nests as deep as it is long. */
  #visit(root: Cursor, scope: Scope): void {
    const pending = [root];
    const reversed: Cursor[] = [];
    for (let cursor = pending.pop(); cursor; cursor = pending.pop()) {
      // A lambda or a local class does nothing until something calls it.
      if (cursor.kind === "LambdaExpr") this.#lambdas.push(cursor);
      else if (!cursor.isDeclaration || cursor.kind === "VarDecl" || cursor === root) {
        reversed.push(cursor);
        for (const part of this.#takenParts(cursor, scope)) pending.push(part);
      }
    }
    for (const cursor of reversed.reverse()) {
      if (cursor.kind === "CallExpr") this.#call({ cursor, scope });
      else if (isUnresolvedRegistration(cursor)) {
        const problem = new Unbindable("broken-registration", "the call did not compile");
        this.#effects.registrations.push(problem.toRegistration(undefined, cursor.location));
      }
    }
  }

  #takenParts(node: Cursor, scope: Scope): Cursor[] {
    const parts = takenParts(node, scope);
    if (parts !== node.children && takenParts(node, NO_SCOPE).length !== parts.length) {
      this.#decisions++;
    }
    return parts;
  }

  #call(call: Operand): void {
    const { cursor, scope } = call;
    const { targets, isIndirect } = this.#targets.of(call);
    if (isIndirect) this.#decisions++;
    for (const target of targets) {
      const form = formOf(target.callee);
      if (form) {
        const operands = cursor.arguments.map((argument) => ({ cursor: argument, scope }));
        const site = new Site(this.types, cursor, target.callee, operands);
        this.#effects.registrations.push(site.read(form));
      } else this.#follow(target, call);
    }
  }

  #follow({ callee, getsArguments }: Target, call: Operand): void {
    const definition = callee.definition;
    if (definition?.body) {
      this.#enter(definition, getsArguments ? bindArguments(definition, call) : call.scope);
    } else if (callee.templateDefinition) {
      if (!callee.unit.options.incomplete) return;
      this.#skippedATemplate = true;
      const { registers, calls } = callGraphOf(callee.unit).reach(callee, call.cursor);
      if (registers) throw new NeedsInstances();
      this.#effects.calls.push(...calls);
    } else if (callee.hasExternalLinkage) {
      this.#effects.calls.push(functionId(callee));
    }
  }

  /** What is registered by lambdas that no followed code calls, such as one that is stored. */
  #reportUncalledLambdas(): Registration[] {
    const [first] = this.#lambdas;
    if (!first) return [];
    const graph = callGraphOf(first.unit);
    const followed = [...this.entered.values(), ...graph.exposed];
    const called = new Set(followed.map(({ parent }) => parent?.hash));
    const reached = new Set(this.#effects.registrations.map(({ location }) => placeKey(location)));
    return this.#lambdas
      .filter((lambda) => !called.has(lambda.type.declaration?.hash))
      .filter((lambda) => graph.reach(lambda).registers)
      .flatMap((lambda) => {
        const idle = this.#tryLambda(lambda).filter(
          (each) => !reached.has(placeKey(each.location)),
        );
        // The instance of a template may be what calls it.
        if (idle.length > 0 && this.#skippedATemplate) throw new NeedsInstances();
        return idle.flatMap((each) => notAtLoad(each, "a lambda"));
      });
  }

  #tryLambda(lambda: Cursor): Registration[] {
    const callOperator = functionBehind({ cursor: lambda, scope: NO_SCOPE });
    if (callOperator?.kind === "CXXMethod") {
      return new Walker(this.types).#runEach([callOperator]).registrations;
    }
    // Of a generic lambda, only an instance shows what it registers.
    const problem = new Unbindable("run-time-name", "its name depends on the lambda's arguments");
    return [problem.toRegistration(undefined, lambda.location)];
  }
}

/** The lambdas of one macro expansion share a USR. */
export function identify(definition: Cursor): string {
  return `${definition.usr}@${definition.hash}`;
}
