import type { Cursor, TranslationUnit } from "../clang/index.js";
import { distinct } from "../../../model/collections.js";
import { MAX_CALL_DEPTH } from "./body-facts.js";
import { definitionOf, isLibraryName, type Call } from "./calls.js";
import { readChecks } from "./checks.js";
import { Throws } from "./control-flow.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import type { Expressions } from "./expressions.js";
import { ParseErrors } from "./parse-damage.js";
import { readResult } from "./results.js";
import { constant, contains, isOperation, make, rewrite, substitute, type Term } from "./terms.js";
import { Writes } from "./writes.js";

/** What the functions of one translation unit demand and return. Each body is read once. */
export class Functions {
  readonly damage: ParseErrors;
  readonly throws: Throws;
  readonly writes = new Writes();
  readonly #demands = new CursorMap<Term[]>();
  readonly #results = new CursorMap<Term>();
  #depth = 0;

  constructor(unit: TranslationUnit) {
    this.damage = new ParseErrors(unit);
    this.throws = new Throws((block) => this.damage.isIntact(block));
  }

  demands(callable: Cursor, definition: Cursor): Term[] {
    const read = (): Term[] => distinct(readChecks(definition, this));
    const terms = this.follow(this.#demands, definition, [], read);
    return terms.map((term) => instantiate(term, callable, definition));
  }

  result(callable: Cursor, definition: Cursor): Term {
    const term = this.follow(this.#results, definition, null, () => readResult(definition, this));
    return instantiate(term, callable, definition);
  }

  preconditionsOfCall(call: Call, expressions: Expressions): Term[] {
    if (!isFollowedCall(call)) return [];
    const values = call.arguments.map((argument) => expressions.read(argument));
    const tellsOfATensor = values.some(
      (value, index) =>
        isOperation(value) &&
        (contains(value, "field") ||
          /^(Record|Pointer)$/.test(call.arguments[index]?.type.canonical.kind ?? "")),
    );
    if (!tellsOfATensor) return [];
    const definition = definitionOf(call.callee);
    if (!definition) return [external("accepts", call, values)];
    return this.demands(call.callee, definition).map((term) => substitute(term, values));
  }

  readonly resultOf = (call: Call, values: Term[], self: Term): Term => {
    if (!isFollowedCall(call) || call.callee.kind === "CXXConstructor") return null;
    const inputs = call.object ? [self, ...values] : values;
    if (inputs.length > 0 && inputs.every((value) => value === null)) return null;
    const definition = definitionOf(call.callee);
    if (!definition) return external("result", call, values);
    return substitute(this.result(call.callee, definition), values, self);
  };

  /** Reads a body once, unless that is too deep in a chain of calls or it is being read. */
  follow<T>(known: CursorMap<T>, definition: Cursor, unknown: T, read: () => T): T {
    if (this.#depth >= MAX_CALL_DEPTH) return unknown;
    this.#depth++;
    const value = known.remember(definition, unknown, read);
    this.#depth--;
    return value;
  }
}

function external(op: "accepts" | "result", { callee }: Call, values: Term[]): Term {
  return callee.hasExternalLinkage ? make(op, values, callee.usr) : null;
}

function isFollowedCall({ name, isDependent }: Call): boolean {
  return !isDependent && !isLibraryName(name);
}

/** Fills in the integer arguments of an instance whose template stands in for it. */
function instantiate(term: Term, instance: Cursor, definition: Cursor): Term {
  if (definition.kind !== "FunctionTemplate") return term;
  const names = definition.children
    .filter(({ kind }) => /Template\w*Parameter$/.test(kind))
    .map(({ spelling }) => spelling);
  const values = instance.templateArguments;
  return rewrite(term, ({ op, name = "" }) => {
    const value = op === "parameter" ? values[names.indexOf(name)] : undefined;
    return typeof value === "bigint" ? constant(Number(value)) : undefined;
  });
}
