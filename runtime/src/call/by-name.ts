// Calls whose arguments come as one object: `decode({ query, keys })`.
import { isObject, isRecord } from "../core/guards.js";
import { declaredParameters, type Signature } from "./codec.js";

/** How many arguments a call by name has. With one required parameter it would be ambiguous. */
export function countByName({ required, hasSelf }: Signature): number | undefined {
  const selves = hasSelf ? 1 : 0;
  return required - selves >= 2 ? selves + 1 : undefined;
}

/** The object that holds the arguments, if this is a call by name. */
export function namedArguments(
  signature: Signature,
  args: readonly unknown[],
): Record<string, unknown> | undefined {
  const last = args.length === countByName(signature) ? args[args.length - 1] : undefined;
  if (!isObject(last)) return undefined;
  // A tensor or an array is more likely a first argument that lacks the others.

  const hasName = declaredParameters(signature).some(({ name }) => Object.hasOwn(last, name));
  return isRecord(last) || hasName ? last : undefined;
}

/** The declared parameters' values in order, or else what is wrong with the keys. */
export function orderByName(
  signature: Signature,
  named: Record<string, unknown>,
): unknown[] | string {
  const parameters = declaredParameters(signature);
  const names = parameters.map(({ name }) => name);
  const keys: string[] = [];
  for (const key in named) keys.push(key);
  const unknown = keys.filter((key) => !names.includes(key));
  const missing = parameters
    .filter(({ name, codec }) => !codec.optional && !keys.includes(name))
    .map(({ name }) => name);
  const problems = [
    unknown.length > 0 &&
      `has no parameter ${unknown.map((key) => JSON.stringify(key)).join(" or ")}`,
    missing.length > 0 && `needs parameter${missing.length > 1 ? "s" : ""} ${missing.join(", ")}`,
  ].filter(Boolean);
  if (problems.length === 0)
    return names.map((name) => (keys.includes(name) ? named[name] : undefined));
  const hint = missing.length === 0 ? `; its parameters are ${names.join(", ")}` : "";
  return problems.join(", and ") + hint;
}
