// The general call path: any signature, any value, and every error message.
import { Mark, native } from "../core/addon.js";
import { Mismatch } from "../core/errors.js";
import {
  ARGUMENTS,
  CELL,
  COUNTS,
  reserve,
  RESULT,
  STREAM_COUNT,
  Tag,
  tagAt,
  TOP,
  word,
  words,
} from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import { type ClassRegistry, type Codec, Encoding, type Signature } from "./codec.js";
import { readError } from "./native-errors.js";
import { askForeignTensor, putStreams } from "./stream-choice.js";
import { releaseTrampoline } from "./trampoline.js";

/** A native function, with all that is needed to call it. */
export interface Target {
  readonly label: string;
  readonly signature: Signature;
  readonly handle: Handle;
  readonly registry: ClassRegistry;
}

/** Arguments that do not fit a signature. No native code has run. */
export class Rejection {
  constructor(readonly toError: () => Error) {}
}

/** Builds a call's frame at the top of the stack, and leaves the top at the frame's end. */
function prepare(target: Target, args: ArrayLike<unknown>, blocks: boolean): Rejection | undefined {
  const { handle, signature } = target;
  const { parameters, rest } = signature;
  if (args.length < signature.required || (!rest && args.length > parameters.length)) {
    return rejectCount(target, args.length);
  }
  const count = rest ? args.length : parameters.length;
  const frame = reserve(2 + count);
  // First, so that disposing of the function from here on waits for the call.
  words[frame] = handle.low;
  words[frame + 1] = handle.high;
  if (handle.isReleased) throw new TypeError(`${target.label} has been disposed of`);
  const call = new Encoding(target.registry, blocks ? frame : undefined);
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
  const fallback = askForeignTensor(call);
  const streams = word(TOP);
  reserve(call.streamArguments?.length ?? 0);
  words[frame + COUNTS] = count | ((2 + count) << 16);
  words[frame + STREAM_COUNT] = putStreams(streams, call, fallback);
  return undefined;
}

function rejectArgument(
  { label, signature }: Target,
  index: number,
  mismatch: Mismatch,
): Rejection {
  const name = signature.parameters[index]?.name;
  return new Rejection(() =>
    mismatch.toError(label, name ? `parameter ${name}` : `argument ${index + 1}`),
  );
}

function rejectCount({ label, signature }: Target, given: number): Rejection {
  const { parameters, required } = signature;
  return new Rejection(() => {
    const names = parameters.map(({ name }, index) => (index < required ? name : `${name}?`));
    const missing = given < required ? parameters[given] : undefined;
    const range = required === parameters.length ? required : `${required} to ${parameters.length}`;
    return new TypeError(
      `${label}(${names.join(", ")}) expects ${range} argument${range === 1 ? "" : "s"}, got ${given}` +
        (missing ? `: parameter ${missing.name} must be ${missing.codec.name}, got undefined` : ""),
    );
  });
}

/** Reads an owned result that lies at or above the top of the stack, or throws its error. */
export function takeResult(target: Target, cell: number): unknown {
  const mark = new Mark();
  const tag = tagAt(cell);
  words[TOP] = cell + CELL;
  try {
    if (tag === Tag.Raised || tag >= Tag.Object) native.keepResult(cell);
    if (tag === Tag.Raised) throw readError(cell);
    return target.signature.result.read(cell, target.registry);
  } catch (error) {
    throw Mismatch.is(error) ? error.toError(target.label, "the result") : error;
  } finally {
    mark.unwind();
  }
}

/** Calls, unless the arguments do not fit. */
export function attempt(target: Target, args: ArrayLike<unknown>): unknown {
  const mark = new Mark();
  const frame = mark.top;
  // A specialised wrapper may have taken the trampoline before it gave up.
  releaseTrampoline(frame);
  try {
    const rejection = prepare(target, args, true);
    if (rejection) return rejection;
    words[TOP] = frame;
    native.call();
    return takeResult(target, frame + RESULT);
  } finally {
    mark.unwind();
    releaseTrampoline(frame);
  }
}

export function invoke(target: Target, args: ArrayLike<unknown>): unknown {
  const result = attempt(target, args);
  if (result instanceof Rejection) throw result.toError();
  return result;
}

/** Every error rejects the promise, even one in finding the target. */
export function invokeAsync(
  source: { readonly target: Target },
  args: ArrayLike<unknown>,
): Promise<unknown> {
  return new Promise((resolve, reject: (reason: unknown) => void) => {
    const { target } = source;
    const mark = new Mark();
    try {
      const rejection = prepare(target, args, false);
      if (rejection) throw rejection.toError();
      native.callAsync(mark.top, mark.temporaries, () => {
        try {
          resolve(takeResult(target, word(TOP)));
        } catch (error) {
          reject(error);
        }
      });
    } finally {
      mark.unwind();
    }
  });
}
