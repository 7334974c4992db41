// Errors between JavaScript and TVM-FFI.
import { describeValue, FfiError } from "../errors.js";
import { native } from "../native.js";

/** What was thrown in JavaScript, if the error began there, and otherwise an `FfiError`. */
export function readError(cell: number): unknown {
  const parts = native.getError(cell);
  if (!Array.isArray(parts)) return parts.thrown;
  const [kind, message, nativeStack] = parts;
  const error = new FfiError(kind, message, nativeStack);
  const frames = nativeStack.split("\n").map(asStackLine).join("\n");
  const title = `${error.name}: ${message}\n`;
  if (error.stack?.startsWith(title))
    error.stack = title + frames + error.stack.slice(title.length);
  return error;
}

/** Rewrites `File "a.cc", line 1, in f` as V8 would show it. */
function asStackLine(line: string): string {
  const [place = "", symbol] = line.split(", in ");
  const [, file, number] = place.split('"');
  return symbol && number ? `    at ${symbol} (${file}:${number.slice(", line ".length)})` : line;
}

export function putError(cell: number, thrown: unknown): void {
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
