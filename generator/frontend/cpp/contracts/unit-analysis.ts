import type { Cursor, TranslationUnit } from "../clang/index.js";
import type { Matchers } from "../../../model/matcher.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { definitionOf, parametersOf } from "./calls.js";
import { Functions } from "./functions.js";
import type { ParseErrors } from "./parse-errors.js";
import { StreamUses } from "./stream-uses.js";
import { holdsTensor, recordName } from "./tensor-api.js";
import { make, parameter } from "./terms.js";

const analyses = new WeakMap<TranslationUnit, { functions: Functions; streams?: StreamUses }>();

export interface AnalysisOptions {
  /** Also looks for hard-coded streams, which means reading every body. */
  lint?: boolean;
  matchers?: Matchers;
}

/** Must come before `readBody`. */
export function startAnalysis(
  unit: TranslationUnit,
  errors: ParseErrors,
  { lint, matchers = {} }: AnalysisOptions,
): Functions {
  const functions = new Functions(errors, matchers);
  analyses.set(unit, { functions, streams: lint ? new StreamUses(functions) : undefined });
  return functions;
}

/** Analyses a function or method. One that is only declared is resolved when units are linked. */
export function readBody(callable: Cursor): BodyFacts | undefined {
  const analysis = analyses.get(callable.unit);
  if (!analysis) throw new Error(`The analysis of ${callable.unit.file} has not started`);
  const { functions, streams } = analysis;
  const parameters = parametersOf(callable);
  const mayCheck = parameters.some(({ type }) => holdsTensor(type) || recordName(type));
  if ((!mayCheck && !streams) || callable.isVirtualMethod) return undefined;
  const definition = definitionOf(callable);
  if (!definition) {
    const { usr, location } = callable;
    const operands = parameters.map((_, index) => parameter(index));
    const call: StreamUse[] = location ? [{ kind: "call", usr, operands, location }] : [];
    return { precondition: make("accepts", operands, usr), streams: streams && call };
  }
  return {
    precondition: mayCheck
      ? functions.precondition(
          callable,
          parameters.some(({ type }) => holdsTensor(type)),
        )
      : undefined,
    result: functions.result(callable),
    streams: streams?.of(definition),
  };
}
