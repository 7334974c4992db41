import type { SourceLocation } from "../../../model/diagnostic.js";
import { substitute, type Term } from "./terms.js";

/** What the analyses found in one function. Plain JSON; its terms may name other files' functions. */
export interface BodyFacts {
  /** True whenever the function returns. */
  precondition?: Term;
  result?: Term;
  /** Only gathered for `lint`. */
  streams?: StreamUse[];
}

export interface StreamUse {
  /**
   * A `launch` has its stream as its operand, and a `lookup` the id of the device whose stream it
   * asks for. A `call` of a function that another file defines has its arguments.
   */
  kind: "launch" | "lookup" | "call";
  operands: Term[];
  usr?: string;
  location: SourceLocation;
  /** The call that fixed the operand, if the function itself takes it as a parameter. */
  decidedAt?: SourceLocation;
}

/** How deep calls are followed. What lies beyond is unknown. */
export const MAX_CALL_DEPTH = 24;

/** A callee's uses of streams, as its caller sees them. */
export function usesThroughCall(
  uses: StreamUse[],
  values: Term[],
  call: SourceLocation,
): StreamUse[] {
  return uses.flatMap((use) => {
    const operands = use.operands.map((operand) => substitute(operand, values));
    if (use.kind !== "call" && operands[0] === null) return [];
    const isDecidedHere = typeof operands[0] === "number" && typeof use.operands[0] !== "number";
    return { ...use, operands, ...(isDecidedHere && use.kind !== "call" && { decidedAt: call }) };
  });
}
