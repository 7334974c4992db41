import { native } from "./addon.js";
import {
  LAST_DEVICE,
  NURSERY,
  NURSERY_SIZE,
  putCell,
  RELEASED_OBJECT,
  Tag,
  tagAt,
  word,
  words,
} from "./frame.js";
import { isObject, isProxy } from "./guards.js";

// A handle's probe is empty once it must not be passed, so that a call tests one length for both
// disposal and a detached buffer.
export const USABLE = new Uint8Array(1);
export const UNUSABLE = new Uint8Array(0);

const TRACKED = -1;
const RELEASED = -2;
const PERMANENT = -3;

/** One reference to a native object. */
export class Handle {
  readonly tag: Tag;
  readonly low: number;
  readonly high: number;
  /** The packed device of a tensor, or of a container's first when last passed. 0 for the host. */
  device: number;
  probe: Uint8Array;
  /** Its place in the nursery, or one of the states above. */
  slot: number;

  constructor(tag: Tag, low: number, high: number, device: number) {
    this.tag = tag;
    this.low = low;
    this.high = high;
    this.device = device;
    this.probe = USABLE;
    this.slot = PERMANENT;
  }

  /** Unlike `instanceof`, this runs no trap of a proxy. */
  static is(value: unknown): value is Handle {
    return isObject(value) && !isProxy(value) && Object.getPrototypeOf(value) === Handle.prototype;
  }

  get isReleased(): boolean {
    return this.slot === RELEASED;
  }

  get address(): bigint {
    return (BigInt(this.high) << 32n) | BigInt(this.low >>> 0);
  }

  put(cell: number): void {
    putCell(cell, this.tag, this.low, this.high);
  }

  release(): void {
    const { slot } = this;
    if (slot === RELEASED || slot === PERMANENT) return;
    this.slot = RELEASED;
    this.probe = UNUSABLE;
    if (slot === TRACKED) return native.untrack(this);
    const last = nursery.pop() as Handle;
    if (last !== this) place(last, slot);
    words[NURSERY + 2 * nursery.length] = words[NURSERY + 2 * nursery.length + 1] = 0;
    words[RELEASED_OBJECT] = this.low;
    words[RELEASED_OBJECT + 1] = this.high;
    native.release();
  }
}

/** The handle of a value that is not a wrapper. */
export const NO_HANDLE = new Handle(Tag.None, 0, 0, 0);
NO_HANDLE.probe = UNUSABLE;

// Telling the collector about a handle costs more than a call, and no finalizer can run before
// the event loop turns. So new handles wait here, and those disposed of in time never pay.
const nursery: Handle[] = [];
let isPromotionQueued = false;

function place(handle: Handle, slot: number): void {
  handle.slot = slot;
  nursery[slot] = handle;
  words[NURSERY + 2 * slot] = handle.low;
  words[NURSERY + 2 * slot + 1] = handle.high;
}

function promote(): void {
  for (let handle; (handle = nursery.at(-1)); nursery.pop()) {
    native.track(handle, handle.slot);
    handle.slot = TRACKED;
  }
}

function promoteLater(): void {
  isPromotionQueued = false;
  if (nursery.length === 0) return;
  promote();
  native.releaseCollected();
}

/** Takes over the reference that a cell owns, and never gives it back. */
export function adoptPermanently(cell: number): Handle {
  const tag = tagAt(cell);
  return new Handle(
    tag,
    word(cell + 2),
    word(cell + 3),
    tag === Tag.Tensor ? word(LAST_DEVICE) : 0,
  );
}

/** Takes over the reference that a cell owns. */
export function adopt(cell: number): Handle {
  const handle = adoptPermanently(cell);
  if (nursery.length === NURSERY_SIZE) promote();
  place(handle, nursery.length);
  if (!isPromotionQueued) {
    isPromotionQueued = true;
    void Promise.resolve().then(promoteLater);
  }
  return handle;
}

/** Adds a reference to the object in a borrowed cell. */
export function retain(cell: number): Handle {
  native.retain(cell);
  return adopt(cell);
}

export function countHandles(): number {
  return nursery.length + native.countLive();
}

/** What `using` does, which Node 20 lacks. */
export function disposing<R extends { dispose(): void }, T>(
  resource: R,
  body: (resource: R) => T,
): T {
  try {
    return body(resource);
  } finally {
    resource.dispose();
  }
}
