// Making and freeing a native function costs more than calling one, and most callees do not keep
// the callback that they are given. So one native function is lent to call after call.
import { TOP, word } from "../frame.js";
import { countHandles, type Handle, retain } from "../handle.js";
import { native } from "../native.js";

export type RunCallback = (frame: number, posted: boolean) => void;

interface Spare {
  handle: Handle;
  box: { run: RunCallback | undefined };
}

let spare: Spare | undefined;
/** The frame of the call that has the spare. */
let borrower: number | undefined;

/** `frame` is that of a blocking call, which will reclaim; without it the function is a new one. */
export function putCallback(cell: number, run: RunCallback, frame: number | undefined): void {
  if (frame === undefined || borrower !== undefined) return native.putCallback(cell, run);
  if (!spare) {
    const box: Spare["box"] = { run };
    native.putCallback(cell, forwardTo(box));
    spare = { handle: retain(cell), box };
  }
  borrower = frame;
  spare.box.run = run;
  spare.handle.put(cell);
}

/** Apart from `putCallback`, so that the closure holds the box and not the first callback. */
function forwardTo(box: Spare["box"]): RunCallback {
  return (frame, posted) => box.run?.(frame, posted);
}

/** Takes the spare back from the call that has just ended, or leaves it to a callee that kept it. */
export function reclaimCallback(frame: number): void {
  if (borrower !== frame || !spare) return;
  borrower = undefined;
  const { handle, box } = spare;
  handle.put(word(TOP));
  if (native.isShared(word(TOP))) {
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
  // An idle spare, a handle and a function, is no leak.
  return countHandles() - (spare && borrower === undefined ? 2 : 0);
}
