import { distinct } from "../../../model/collections.js";
import { MAX_CALL_DEPTH, usesThroughCall } from "./body-facts.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { rewrite, substitute, type Term } from "./terms.js";

/** Completes a function's facts with those of the functions that other files define. */
export class LinkedBodies {
  readonly #linked = new Map<string, BodyFacts>();
  #depth = 0;

  /** `definitionOf` gives nothing for a function that has no definition, or several. */
  constructor(private readonly definitionOf: (usr: string) => BodyFacts | undefined) {}

  link({ precondition = null, result = null, streams = [] }: BodyFacts): Required<BodyFacts> {
    return {
      precondition: this.#term(precondition),
      result: this.#term(result),
      streams: distinct(streams.flatMap((use) => this.#streams(use))),
    };
  }

  #streams(use: StreamUse): StreamUse[] {
    const operands = use.operands.map((operand) => this.#term(operand));
    if (use.kind !== "call") return [{ ...use, operands }];
    return usesThroughCall(this.#callee(use.usr).streams ?? [], operands, use.location);
  }

  #term(term: Term): Term {
    // Negative, so that they differ from the numbers that a unit gave its own calls.
    let call = 0;
    return rewrite(term, ({ op, name, operands }) => {
      if (op === "result") return substitute(this.#callee(name).result ?? null, operands);
      if (op !== "accepts") return undefined;
      return substitute(this.#callee(name).precondition ?? null, operands, null, --call);
    });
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
