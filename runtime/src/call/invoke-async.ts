// Calls on another thread. The addon orders those that share a stream or a mutable object.
import { Mark, native } from "../core/addon.js";
import { captureOrigin } from "../core/errors.js";
import { putCell, reserve, Tag, TOP, word } from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import { Encoding } from "./codec.js";
import { pendingCalls } from "./held.js";
import { fromCaller, prepare, Rejection, takeResult, type Target } from "./invoke.js";
import { currentSignals, firstAborted, type Signals, unwatch, watch } from "./signals.js";

export type AsyncCall = (...args: unknown[]) => Promise<unknown>;

/** Starts a call, unless the arguments do not fit. `entry` is the function that the user called. */
export function attemptAsync(
  target: Target,
  args: readonly unknown[],
  entry: AsyncCall,
): Promise<unknown> | Rejection {
  const mark = new Mark();
  try {
    const call = new Encoding(target.registry);
    const rejection = prepare(target, args, call);
    if (rejection) return rejection;
    const signals = currentSignals();
    firstAborted(signals)?.throwIfAborted();
    const owners = target.signature.threadSafe ? 0 : putOwners(target.owner, call);
    return submit(target, args, signals, entry, (onDone) =>
      native.callAsync(mark.top, mark.temporaries, onDone, owners),
    );
  } finally {
    mark.unwind();
  }
}

/** Lists the modules of the function and of those among its arguments, and gives the first cell. */
function putOwners(own: Handle | undefined, { owners = [] }: Encoding): number {
  const first = word(TOP);
  for (const { low, high } of own ? [own, ...owners] : owners) {
    putCell(reserve(1), Tag.Pointer, low, high);
  }
  putCell(reserve(1), Tag.None, 0, 0);
  return first;
}

function submit(
  target: Target,
  args: readonly unknown[],
  signals: Signals,
  entry: AsyncCall,
  start: (onDone: () => void) => number,
): Promise<unknown> {
  return new Promise((resolve, reject: (reason: unknown) => void) => {
    const call = start(() => {
      pendingCalls.count--;
      for (const signal of signals) unwatch(signal, call);
      try {
        resolve(takeResult(target, word(TOP), args, { origin, signals }));
      } catch (error) {
        reject(error);
      }
    });
    pendingCalls.count++;
    for (const signal of signals) watch(signal, call);
    // Last, so that it overlaps the waking of the thread.
    const origin = captureOrigin(entry);
  });
}

/** Makes a function's asynchronous form. Every error rejects its promise, none is thrown. */
export function asyncForm(
  start: (self: unknown, args: unknown[], entry: AsyncCall) => Promise<unknown> | Rejection,
): AsyncCall {
  return function entry(this: unknown, ...args) {
    try {
      const started = start(this, args, entry);
      return started instanceof Rejection
        ? Promise.reject(fromCaller(started.toError(), entry))
        : started;
    } catch (error) {
      return Promise.reject(error);
    }
  };
}
