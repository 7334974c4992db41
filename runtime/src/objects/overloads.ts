import type { Binding } from "../call/binding.js";
import { type AsyncCall, asyncForm, attemptAsync } from "../call/invoke-async.js";
import { attempt, Rejection, type Target } from "../call/invoke.js";
import type { Call } from "../call/specialize.js";

/** Tries the bindings in turn, until the arguments fit one. */
function firstFit<T>(bindings: readonly Binding[], tryCall: (target: Target) => T | Rejection): T {
  const rejections: Rejection[] = [];
  for (const { target } of bindings) {
    const result = tryCall(target);
    if (!(result instanceof Rejection)) return result;
    rejections.push(result);
  }
  const errors = rejections.map((rejection) => rejection.toError());
  if (errors.length === 1) throw errors[0] as Error;
  const Kind = errors.some((error) => error instanceof RangeError) ? RangeError : TypeError;
  throw new Kind(
    `No overload fits the arguments:${errors.map(({ message }) => `\n  ${message}`).join("")}`,
  );
}

export function overloaded(bindings: readonly Binding[]): Call {
  const [only] = bindings;
  if (only && bindings.length === 1) return (...args) => only.call(...args);
  return (...args) => firstFit(bindings, (target) => attempt(target, args));
}

/** For a method, `selfOf` finds its object from what the asynchronous form was called on. */
export function overloadedAsync(
  bindings: () => readonly Binding[],
  selfOf?: (receiver: unknown) => unknown,
): AsyncCall {
  return asyncForm((receiver, given, entry) => {
    const args = selfOf ? [selfOf(receiver), ...given] : given;
    return firstFit(bindings(), (target) => attemptAsync(target, args, entry));
  });
}
