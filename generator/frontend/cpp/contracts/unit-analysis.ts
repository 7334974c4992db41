import type { Cursor, TranslationUnit } from "../clang/index.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { definitionOf, parametersOf } from "./calls.js";
import { Functions } from "./functions.js";
import { StreamUses } from "./stream-uses.js";
import { isTensorType } from "./tensor-api.js";
import { make, parameter } from "./terms.js";

const analyses = new WeakMap<TranslationUnit, { functions: Functions; streams?: StreamUses }>();

/** Makes `readBody` look for uses of streams in this unit too, which means reading every body. */
export function includeStreamUses(unit: TranslationUnit): void {
  const functions = new Functions(unit);
  analyses.set(unit, { functions, streams: new StreamUses(functions) });
}

/** Of a function or method. The facts of one that is only declared refer to its definition. */
export function readBody(callable: Cursor): BodyFacts | undefined {
  const analysis = analyses.get(callable.unit) ?? { functions: new Functions(callable.unit) };
  analyses.set(callable.unit, analysis);
  const parameters = parametersOf(callable);
  const takesTensor = parameters.some(({ type }) => isTensorType(type));
  if ((!takesTensor && !analysis.streams) || callable.isVirtualMethod) return undefined;
  const definition = definitionOf(callable);
  if (!definition) {
    const { usr, location } = callable;
    const operands = parameters.map((_, index) => parameter(index));
    const call: StreamUse[] = location ? [{ kind: "call", usr, operands, location }] : [];
    return { demands: [make("accepts", operands, usr)], streams: analysis.streams && call };
  }
  return {
    demands: takesTensor ? analysis.functions.demands(callable, definition) : undefined,
    result: analysis.functions.result(callable, definition),
    streams: analysis.streams?.of(definition),
  };
}
