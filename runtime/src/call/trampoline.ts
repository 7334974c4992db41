// Making and freeing a native function costs more than calling one, and most callees do not keep
// the callback that they are given. So one cached trampoline serves call after call.
import { native } from "../core/addon.js";
import { TOP, word } from "../core/frame.js";
import { countHandles, type Handle, retain } from "../core/handle.js";

export type RunCallback = () => void;

interface Trampoline {
  handle: Handle;
  target: { run?: RunCallback | undefined };
}

const NO_FRAME = 0;

let cached: Trampoline | undefined;
/** The frame of the call that is using the trampoline. */
let user = NO_FRAME;

/** Writes the trampoline, if it is free, for the blocking call at `frame`. */
export function useTrampoline(cell: number, run: RunCallback, frame: number): boolean {
  if (!cached || user !== NO_FRAME) return false;
  user = frame;
  cached.target.run = run;
  cached.handle.put(cell);
  return true;
}

/** Only a blocking call has a `frame` and releases the trampoline; others get a new function. */
export function putCallback(cell: number, run: RunCallback, frame: number | undefined): void {
  if (frame) cached ??= createTrampoline(cell);
  if (!(frame && useTrampoline(cell, run, frame))) native.putCallback(cell, run);
}

function createTrampoline(cell: number): Trampoline {
  const target: Trampoline["target"] = {};
  native.putCallback(cell, () => target.run?.());
  return { handle: retain(cell), target };
}

/** Frees the trampoline from a call at or above `top`, or leaves it to a callee that kept it. */
export function releaseTrampoline(top: number): void {
  if (user < top || !cached) return;
  user = NO_FRAME;
  const { handle, target } = cached;
  handle.put(top);
  native.testShared();
  if (word(top + 2)) {
    cached = undefined;
    handle.release();
  } else {
    target.run = undefined;
  }
}

/**
 * Counts the native objects that this thread's JavaScript holds, and the JavaScript functions,
 * errors and buffers that native code holds. Tests can compare it before and after their work.
 */
export function liveNativeObjects(): number {
  releaseTrampoline(word(TOP));
  // An idle trampoline counts as a handle and a function, and is not a leak.
  return countHandles() - (cached && user === NO_FRAME ? 2 : 0);
}
