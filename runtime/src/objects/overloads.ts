import type { Binding } from "../call/binding.js";
import { attempt, Rejection } from "../call/invoke.js";
import type { Call } from "../call/specialize.js";

/** Calls the first binding that the arguments fit. */
export function overloaded(bindings: readonly Binding[]): Call {
  const [only] = bindings;
  if (only && bindings.length === 1) return (...args) => only.call(...args);
  return (...args) => {
    const rejections: Rejection[] = [];
    for (const binding of bindings) {
      const result = attempt(binding.target, args);
      if (!(result instanceof Rejection)) return result;
      rejections.push(result);
    }
    const errors = rejections.map((rejection) => rejection.toError());
    const Kind = errors.some((error) => error instanceof RangeError) ? RangeError : TypeError;
    throw new Kind(
      `No overload fits the arguments:${errors.map(({ message }) => `\n  ${message}`).join("")}`,
    );
  };
}
