// The general call path: any signature, any value, and every error message.
import { Mark, native } from "../core/addon.js";
import { captureOrigin, FfiError, Mismatch, type Origin, setOrigin } from "../core/errors.js";
import {
  ARGUMENTS,
  CELL,
  COUNTS,
  PASSIVE,
  reserve,
  RESULT,
  STREAM_COUNT,
  Tag,
  tagAt,
  TOP,
  words,
} from "../core/frame.js";
import { isNativeError } from "../core/guards.js";
import type { Handle } from "../core/handle.js";
import { namedArguments, orderByName } from "./by-name.js";
import {
  type ClassRegistry,
  type Codec,
  declaredParameters,
  Encoding,
  type Signature,
} from "./codec.js";
import type { AnyFunction } from "./function-types.js";
import { readError, wasThrownInJavaScript } from "./native-errors.js";
import { entryOf } from "./profiling.js";
import { currentSignals, firstAborted, interruption, isStopped, type Signals } from "./signals.js";
import { askForeignTensor, putStreams } from "./stream-choice.js";
import { releaseTrampoline } from "./trampoline.js";

/** A native function, with all that is needed to call it. */
export interface Target {
  readonly label: string;
  readonly signature: Signature;
  readonly handle: Handle;
  readonly registry: ClassRegistry;
  /** The module whose state the function uses. Only its address counts. */
  readonly owner?: Handle | undefined;
}

/** Arguments that do not fit a signature. No native code has run. */
export class Rejection {
  constructor(
    readonly toError: () => Error,
    readonly breaksContract = false,
  ) {}
}

/**
 * Builds a call's frame at the top of the stack, and leaves the top at the frame's end.
 * `checksAll` adds the checks that are otherwise left to the callee.
 */
export function prepare(
  target: Target,
  args: readonly unknown[],
  call: Encoding,
  checksAll = false,
): Rejection | undefined {
  const { handle, signature } = target;
  const { parameters, rest, checks } = signature;
  if (args.length < signature.required || (!rest && args.length > parameters.length)) {
    const named = namedArguments(signature, args);
    if (!named) return rejectCount(target, args.length);
    const ordered = orderByName(signature, named);
    if (typeof ordered === "string")
      return new Rejection(() => new TypeError(`${target.label} ${ordered}`));
    return prepare(target, [...args.slice(0, -1), ...ordered], call, checksAll);
  }
  const count = rest ? args.length : parameters.length;
  const frame = reserve(2 + count);
  // First, so that disposing of the function from here on waits for the call.
  words[frame] = handle.low;
  words[frame + 1] = handle.high;
  if (handle.isReleased) throw new TypeError(`${target.label} has been disposed of`);
  let index = 0;
  try {
    for (; index < count; index++) {
      const codec = parameters[index]?.codec ?? (rest as Codec);
      codec.write(args[index], frame + ARGUMENTS + CELL * index, call);
    }
  } catch (error) {
    if (Mismatch.is(error)) return rejectArgument(target, index, error);
    throw error;
  }
  if (checks) {
    const first = signature.hasSelf ? 1 : 0;
    const cell = frame + ARGUMENTS + CELL * first;
    const violation = checks.findViolation(cell, args.slice(first), call, checksAll);
    if (violation) return rejectArgument(target, first + violation.index, violation.mismatch, true);
  }
  const fallback = askForeignTensor(call);
  // The stack's slack has room for the cells of scopes, but stream arguments can be any number.
  const streams = reserve(call.streamArguments?.length ?? 0);
  const streamCount = putStreams(streams, call, fallback);
  words[TOP] = streams + CELL * streamCount;
  words[frame + COUNTS] = count | ((2 + count) << 16);
  words[frame + STREAM_COUNT] = streamCount | (signature.passive ? PASSIVE : 0);
  return undefined;
}

function rejectArgument(
  { label, signature }: Target,
  index: number,
  mismatch: Mismatch,
  breaksContract = false,
): Rejection {
  const name = signature.parameters[index]?.name;
  return new Rejection(
    () => mismatch.toError(label, name ? `parameter ${name}` : `argument ${index + 1}`),
    breaksContract,
  );
}

function rejectCount({ label, signature }: Target, count: number): Rejection {
  return new Rejection(() => {
    const parameters = declaredParameters(signature);
    const self = signature.hasSelf ? 1 : 0;
    const [given, required] = [count - self, signature.required - self];
    const names = parameters.map(({ name }, index) => (index < required ? name : `${name}?`));
    const missing = given < required ? parameters[given] : undefined;
    const range = required === parameters.length ? required : `${required} to ${parameters.length}`;
    return new TypeError(
      `${label}(${names.join(", ")}) expects ${range} argument${range === 1 ? "" : "s"}, got ${given}` +
        (missing ? `: parameter ${missing.name} must be ${missing.codec.name}, got undefined` : ""),
    );
  });
}

/** What the contracts say about a call that failed, if the arguments break one. */
function explain(target: Target, args: readonly unknown[]): string | undefined {
  const mark = new Mark();
  try {
    const rejection = prepare(target, args, new Encoding(target.registry, mark.top), true);
    return rejection?.breaksContract ? rejection.toError().message : undefined;
  } catch {
    // An argument has changed since the call. The callee's own error stands.
    return undefined;
  } finally {
    mark.unwind();
    releaseTrampoline(mark.top);
  }
}

/** The function that the user called, while the call is on the stack; otherwise what it captured. */
export type Caller = AnyFunction | { readonly origin: Origin; readonly signals: Signals };

/** Gives an error that the runtime made the caller's frames. */
export function fromCaller(error: Error, caller: Caller): Error {
  return setOrigin(error, typeof caller === "function" ? captureOrigin(caller) : caller.origin);
}

/** What a call throws for the error that its callee gave. */
function errorOfCall(
  error: unknown,
  target: Target,
  args: readonly unknown[],
  caller: Caller,
): unknown {
  if (Mismatch.is(error)) return fromCaller(error.toError(target.label, "the result"), caller);
  if (!isNativeError(error) || wasThrownInJavaScript(error)) return error;
  if (!(error instanceof FfiError)) return fromCaller(error, caller);
  if (isStopped(error)) {
    const signal = firstAborted(typeof caller === "function" ? currentSignals() : caller.signals);
    return signal ? signal.reason : fromCaller(interruption(target.label), caller);
  }
  const explanation = target.signature.checks && explain(target, args);
  if (!explanation) return fromCaller(error, caller);
  const message = `${explanation}\n${error.message}`;
  return fromCaller(new FfiError(error.kind, message, error.nativeStack), caller);
}

/** Reads an owned result that lies at or above the top of the stack, or throws its error. */
export function takeResult(
  target: Target,
  cell: number,
  args: readonly unknown[],
  caller: Caller,
): unknown {
  const mark = new Mark();
  const tag = tagAt(cell);
  words[TOP] = cell + CELL;
  try {
    if (tag === Tag.Raised || tag >= Tag.Object) native.keepResult(cell);
    if (tag === Tag.Raised) throw readError(cell);
    return target.signature.result.read(cell, target.registry);
  } catch (error) {
    throw errorOfCall(error, target, args, caller);
  } finally {
    mark.unwind();
  }
}

/** Calls, unless the arguments do not fit. */
export function attempt(target: Target, args: readonly unknown[], caller: Caller): unknown {
  const mark = new Mark();
  const frame = mark.top;
  // A specialised wrapper may have taken the trampoline before it gave up.
  releaseTrampoline(frame);
  try {
    const rejection = prepare(target, args, new Encoding(target.registry, frame));
    if (rejection) return rejection;
    words[TOP] = frame;
    entryOf(target.label)();
    return takeResult(target, frame + RESULT, args, caller);
  } finally {
    mark.unwind();
    releaseTrampoline(frame);
  }
}

export function invoke(target: Target, args: readonly unknown[], caller: Caller): unknown {
  const result = attempt(target, args, caller);
  if (result instanceof Rejection) throw fromCaller(result.toError(), caller);
  return result;
}
