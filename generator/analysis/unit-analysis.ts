import type { Cursor, TranslationUnit } from "../clang/index.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { definitionOf, parametersOf } from "./calls.js";
import { Functions } from "./functions.js";
import { StreamUses } from "./stream-uses.js";
import { isTensorType } from "./tensor-api.js";
import { make, parameter } from "./terms.js";

/** Reads the function bodies of one translation unit. */
export class UnitAnalysis {
  readonly #functions: Functions;
  readonly #streams: StreamUses | undefined;

  /** Uses of streams are looked for only when `lint` is set, since that reads every body. */
  constructor(unit: TranslationUnit, lint: boolean) {
    this.#functions = new Functions(unit);
    this.#streams = lint ? new StreamUses(this.#functions) : undefined;
  }

  /** Of a function, method or lambda. One that is only declared refers to its definition. */
  factsOf(callable: Cursor): BodyFacts | undefined {
    const parameters = parametersOf(callable);
    const takesTensor = parameters.some(({ type }) => isTensorType(type));
    if ((!takesTensor && !this.#streams) || callable.isVirtualMethod) return undefined;
    const definition = definitionOf(callable);
    if (!definition) {
      const { usr, location } = callable;
      const operands = parameters.map((_, index) => parameter(index));
      const call: StreamUse[] = location ? [{ kind: "call", usr, operands, location }] : [];
      return { demands: [make("accepts", operands, usr)], ...(this.#streams && { streams: call }) };
    }
    const demands = takesTensor ? this.#functions.demands(definition) : [];
    const hasResult = callable.kind !== "LambdaExpr" && callable.resultType.kind !== "Void";
    const result = hasResult ? this.#functions.result(definition) : null;
    const streams = this.#streams?.of(definition) ?? [];
    if (demands.length === 0 && result === null && streams.length === 0) return undefined;
    return {
      ...(demands.length > 0 && { demands }),
      ...(result !== null && { result }),
      ...(streams.length > 0 && { streams }),
    };
  }
}
