// A List or Dict that a pending asynchronous call holds may change at any moment.
import { native } from "../core/addon.js";
import { Tag } from "../core/frame.js";
import type { Handle } from "../core/handle.js";

/** How many asynchronous calls of this thread are pending. Without any, nothing is held. */
export const pendingCalls = { count: 0 };

export function isHeld(handle: Handle): boolean {
  return pendingCalls.count > 0 && native.isHeld(handle.low, handle.high) !== 0;
}

export function checkNotHeld(container: Handle): void {
  if (!isHeld(container)) return;
  const kind = container.tag === Tag.List ? "List" : "Dict";
  throw new Error(`This ${kind} is in use by an asynchronous call. Await that call first.`);
}
