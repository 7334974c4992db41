import { distinct } from "../../../model/collections.js";
import { MAX_CALL_DEPTH, usesThroughCall } from "./body-facts.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { isOperation, rewrite, substitute, type Term } from "./terms.js";

/** Completes a function's facts with those of the functions that other files define. */
export class LinkedBodies {
  readonly #linked = new Map<string, BodyFacts>();
  #depth = 0;

  /** `definitionOf` gives nothing for a function that has no definition, or several. */
  constructor(private readonly definitionOf: (usr: string) => BodyFacts | undefined) {}

  link({ demands = [], result = null, streams = [] }: BodyFacts): Required<BodyFacts> {
    return {
      demands: distinct(demands.flatMap((term) => this.#demands(term))),
      result: this.#term(result),
      streams: distinct(streams.flatMap((use) => this.#streams(use))),
    };
  }

  #demands(term: Term): Term[] {
    if (!isOperation(term) || term.op !== "accepts") return [this.#term(term)];
    const values = term.operands.map((operand) => this.#term(operand));
    return (this.#callee(term.name).demands ?? []).map((inner) => substitute(inner, values));
  }

  #streams(use: StreamUse): StreamUse[] {
    const operands = use.operands.map((operand) => this.#term(operand));
    if (use.kind !== "call") return [{ ...use, operands }];
    return usesThroughCall(this.#callee(use.usr).streams ?? [], operands, use.location);
  }

  #term(term: Term): Term {
    return rewrite(term, ({ op, name, operands }) =>
      op === "result" ? substitute(this.#callee(name).result ?? null, operands) : undefined,
    );
  }

  #callee(usr = ""): BodyFacts {
    let facts = this.#linked.get(usr);
    if (facts || this.#depth >= MAX_CALL_DEPTH) return facts ?? {};
    // A recursive call adds nothing.
    this.#linked.set(usr, {});
    this.#depth++;
    facts = this.link(this.definitionOf(usr) ?? {});
    this.#depth--;
    this.#linked.set(usr, facts);
    return facts;
  }
}
