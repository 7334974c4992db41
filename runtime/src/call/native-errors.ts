// Errors between JavaScript and TVM-FFI.
import { native } from "../core/addon.js";
import { describeValue, FfiError } from "../core/errors.js";
import { isObject } from "../core/guards.js";

/** What was thrown in JavaScript, if the error began there, and otherwise an `FfiError`. */
export function readError(cell: number): unknown {
  const parts = native.getError(cell);
  return Array.isArray(parts) ? new FfiError(...parts) : parts.thrown;
}

const thrownInJavaScript = new WeakSet<object>();

/** Such an error comes back from native code untouched. Runs no trap of a proxy. */
export function wasThrownInJavaScript(error: unknown): boolean {
  return isObject(error) && thrownInJavaScript.has(error);
}

export function putError(cell: number, thrown: unknown): void {
  if (isObject(thrown)) thrownInJavaScript.add(thrown);
  native.putError(cell, { thrown }, ...summarize(thrown));
}

function summarize(thrown: unknown): [kind: string, message: string, stack: string] {
  try {
    if (thrown instanceof FfiError) return [thrown.kind, thrown.message, thrown.nativeStack];
    const { name, message } = thrown as Record<string, unknown>;
    if (typeof name === "string" && typeof message === "string") return [name, message, ""];
  } catch {
    // Anything can be thrown: null, or an object whose getters throw in turn.
  }
  return ["Error", `JavaScript threw ${describeValue(thrown)}`, ""];
}
