// Making and freeing a native function costs more than calling one, and most callees do not keep
// the callback that they are given. So one native function is lent to call after call.
import { TOP, word } from "../frame.js";
import { countHandles, type Handle, retain } from "../handle.js";
import { native } from "../native.js";

export type RunCallback = () => void;

interface Spare {
  handle: Handle;
  box: { run?: RunCallback | undefined };
}

const NOBODY = 0;

let spare: Spare | undefined;
/** The frame of the call that has the spare. */
let borrower = NOBODY;

/** Writes the spare, if it is free, for the blocking call at `frame`. */
export function lendCallback(cell: number, run: RunCallback, frame: number): boolean {
  if (!spare || borrower !== NOBODY) return false;
  borrower = frame;
  spare.box.run = run;
  spare.handle.put(cell);
  return true;
}

/** `frame` is that of a blocking call, which will reclaim; without it the function is a new one. */
export function putCallback(cell: number, run: RunCallback, frame: number | undefined): void {
  if (frame) spare ??= makeSpare(cell);
  if (!(frame && lendCallback(cell, run, frame))) native.putCallback(cell, run);
}

function makeSpare(cell: number): Spare {
  const box: Spare["box"] = {};
  native.putCallback(cell, () => box.run?.());
  return { handle: retain(cell), box };
}

/** Takes the spare back from a call at or above `top`, or leaves it to a callee that kept it. */
export function reclaimCallback(top: number): void {
  if (borrower < top || !spare) return;
  borrower = NOBODY;
  const { handle, box } = spare;
  handle.put(top);
  native.testShared();
  if (word(top + 2)) {
    spare = undefined;
    handle.release();
  } else {
    box.run = undefined;
  }
}

/**
 * Counts the native objects that this thread's JavaScript holds, and the JavaScript functions,
 * errors and buffers that native code holds. Tests can compare it before and after their work.
 */
export function liveNativeObjects(): number {
  reclaimCallback(word(TOP));
  // An idle spare, a handle and a function, is no leak.
  return countHandles() - (spare && borrower === NOBODY ? 2 : 0);
}
