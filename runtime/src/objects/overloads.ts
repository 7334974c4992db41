import type { Binding } from "../call/binding.js";
import { type AsyncCall, asyncForm, attemptAsync } from "../call/invoke-async.js";
import { attempt, type Caller, fromCaller, Rejection, type Target } from "../call/invoke.js";
import type { Call } from "../call/specialize.js";

/** Tries the bindings in turn, until the arguments fit one. */
function firstFit<T>(
  bindings: readonly Binding[],
  tryCall: (target: Target) => T | Rejection,
  caller: Caller,
): T {
  const rejections: Rejection[] = [];
  for (const { target } of bindings) {
    const result = tryCall(target);
    if (!(result instanceof Rejection)) return result;
    rejections.push(result);
  }
  const errors = rejections.map((rejection) => rejection.toError());
  if (errors.length === 1) throw fromCaller(errors[0] as Error, caller);
  const Kind = errors.some((error) => error instanceof RangeError) ? RangeError : TypeError;
  const reasons = errors.map(({ message }) => `\n  ${message}`).join("");
  throw fromCaller(new Kind(`No overload fits the arguments:${reasons}`), caller);
}

export function overloaded(bindings: readonly Binding[]): Call {
  const [only] = bindings;
  if (only && bindings.length === 1) return (...args) => only.call(...args);
  const call: Call = (...args) => firstFit(bindings, (target) => attempt(target, args, call), call);
  return call;
}

/** For a method, `selfOf` finds its object from what the asynchronous form was called on. */
export function overloadedAsync(
  bindings: () => readonly Binding[],
  selfOf?: (receiver: unknown) => unknown,
): AsyncCall {
  return asyncForm((receiver, given, entry) => {
    const args = selfOf ? [selfOf(receiver), ...given] : given;
    return firstFit(bindings(), (target) => attemptAsync(target, args, entry), entry);
  });
}
