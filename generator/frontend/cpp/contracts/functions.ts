import type { Cursor } from "../clang/index.js";
import type { Matchers } from "../../../model/matcher.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { isPattern, isRecord } from "../extract/syntax/kinds.js";
import { MAX_CALL_DEPTH } from "./body-facts.js";
import { definitionOf, isKernel, isLibraryName, type Call } from "./calls.js";
import { readPrecondition } from "./checks.js";
import { Throws } from "./control-flow.js";
import type { Expressions } from "./expressions.js";
import { MatcherCalls } from "./matchers.js";
import type { ParseErrors } from "./parse-errors.js";
import { canBeATerm, readResult } from "./results.js";
import { holdsTensor, recordName } from "./tensor-api.js";
import { constant, contains, isOperation, isTruthValue, make } from "./terms.js";
import { rewrite, substitute, type Term } from "./terms.js";
import { Writes } from "./writes.js";

/** The preconditions and results of the functions of one unit. Each body is read once. */
export class Functions {
  readonly throws: Throws;
  readonly writes = new Writes();
  readonly matchers: MatcherCalls;
  /** Set when a parse that instantiates templates could show more checks. */
  needsInstances = false;
  readonly #preconditions = new CursorMap<Term>();
  readonly #results = new CursorMap<Term>();
  readonly #standsForInstances = new CursorMap<boolean>();
  #depth = 0;

  constructor(
    readonly errors: ParseErrors,
    matchers: Matchers,
  ) {
    this.throws = new Throws((block) => this.errors.isIntact(block));
    this.matchers = new MatcherCalls(matchers);
  }

  /** In terms of the function's own parameters. */
  precondition(callable: Cursor, mayCheck = true): Term {
    return this.#read(this.#preconditions, callable, mayCheck, readPrecondition);
  }

  result(callable: Cursor, mayCheck = false): Term {
    if (!canBeATerm(callable.resultType)) return null;
    return this.#read(this.#results, callable, mayCheck, readResult);
  }

  /** `id` tells the calls of one function apart. */
  preconditionOfCall(call: Call, expressions: Expressions, id: number): Term {
    if (!isFollowed(call)) return null;
    const values = call.arguments.map((argument) => expressions.read(argument));
    if (!values.some(isOperation)) return null;
    if (!definitionOf(call.callee)) return external("accepts", call, values);
    return substitute(this.precondition(call.callee, mayCheck(call, values)), values, null, id);
  }

  readonly resultOf = (call: Call, values: Term[], self: Term): Term => {
    const held = this.matchers.valueOf(call, self);
    if (held !== undefined) return held;
    if (!isFollowed(call) || call.callee.kind === "CXXConstructor") return null;
    const inputs = call.object ? [self, ...values] : values;
    if (inputs.length > 0 && inputs.every((value) => value === null)) return null;
    if (!definitionOf(call.callee)) return external("result", call, values);
    const matters = mayCheck(call, values) || recordName(call.callee.resultType) !== undefined;
    return substitute(this.result(call.callee, matters), values, self);
  };

  /** Reads a body once, unless that is too deep in a chain of calls or it is being read. */
  follow<T>(known: CursorMap<T>, definition: Cursor, unknown: T, read: () => T): T {
    if (this.#depth >= MAX_CALL_DEPTH) return unknown;
    this.#depth++;
    const value = known.remember(definition, unknown, read);
    this.#depth--;
    return value;
  }

  #read(
    known: CursorMap<Term>,
    callable: Cursor,
    isWorthAParse: boolean,
    read: (definition: Cursor, functions: Functions) => Term,
  ): Term {
    const definition = definitionOf(callable);
    if (!definition) return null;
    const isTemplate = isPattern(definition);
    if (
      isTemplate &&
      !this.#standsForInstances.remember(definition, false, () => isPlain(definition))
    ) {
      // An instance may call a specialization, or take another `if constexpr` branch.
      this.needsInstances ||= isWorthAParse;
      return null;
    }
    const term = this.follow(known, definition, null, () => read(definition, this));
    return isTemplate ? instantiate(term, callable, definition) : term;
  }
}

function external(op: "accepts" | "result", { callee }: Call, values: Term[]): Term {
  return callee.hasExternalLinkage ? make(op, values, callee.usr) : null;
}

function isFollowed({ callee, name, isDependent }: Call): boolean {
  return !isDependent && !isLibraryName(name) && !isKernel(callee);
}

/** Whether a call passes a tensor, a dtype, a device or a test of one, unlike a mere launcher. */
function mayCheck(call: Call, values: Term[]): boolean {
  return call.arguments.some(({ type }, index) => {
    const value = values[index] ?? null;
    if (!isOperation(value)) return false;
    return (
      holdsTensor(type) || recordName(type) || (isTruthValue(value) && contains(value, "field"))
    );
  });
}

/** A free function template over integers, in which no name or type depends on them: `CheckRank<2>(x)`. */
function isPlain(pattern: Cursor): boolean {
  if (pattern.kind !== "FunctionTemplate" || isRecord(pattern.parent ?? pattern)) return false;
  return pattern
    .descendants()
    .every(({ kind, type }) => !/^Template\w+Parameter$/.test(kind) && type.kind !== "Dependent");
}

function instantiate(term: Term, instance: Cursor, pattern: Cursor): Term {
  const names = pattern.children
    .filter(({ kind }) => kind === "NonTypeTemplateParameter")
    .map(({ spelling }) => spelling);
  const values = instance.templateArguments;
  return rewrite(term, ({ op, name = "" }) => {
    if (op !== "parameter" || !names.includes(name)) return undefined;
    const value = values[names.indexOf(name)];
    return typeof value === "bigint" ? constant(Number(value)) : null;
  });
}
