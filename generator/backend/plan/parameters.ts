import type { Callable, Constant, Parameter } from "../../model/model.js";
import { partsOf, type FfiType } from "../../model/types.js";

/** The C++ default, if the wrapper can pass exactly that value. */
export function defaultOf({ type, default: fallback }: Parameter): Constant | undefined {
  const value = fallback?.value;
  const kinds = alternativesOf(type).map(({ kind }) => kind);
  // In JavaScript 1.0 is an integer and a dtype a string, so a union would take another member.
  const isWhole = value?.kind === "float" && Number.isInteger(Number(value.value));
  const isName = value?.kind === "dtype" || value?.kind === "device";
  const isAmbiguous = isWhole
    ? kinds.includes("int") || kinds.includes("enum")
    : isName && kinds.includes("string");
  return isAmbiguous ? undefined : value;
}

function alternativesOf(type: FfiType): FfiType[] {
  const isUnion = type.kind === "optional" || type.kind === "variant" || type.kind === "object";
  return isUnion ? partsOf(type).flatMap(alternativesOf) : [type];
}

/** An `Optional` whose default cannot be passed is required, since None is not that default. */
export function isOmittable(parameter: Parameter): boolean {
  if (parameter.default) return defaultOf(parameter) !== undefined;
  return parameter.type.kind === "optional";
}

/** How many arguments a positional call must have. */
export function requiredCount(parameters: Parameter[]): number {
  return parameters.findLastIndex((parameter) => !isOmittable(parameter)) + 1;
}

export function parametersOf({ signature }: Callable): Parameter[] {
  return signature === "packed" ? [] : signature.parameters;
}

/** With one required parameter, an object could be that parameter's value. */
export function isCallableByName(callable: Callable): boolean {
  return requiredCount(parametersOf(callable)) >= 2;
}
