import type { Device } from "../core/device.js";
import { describeValue } from "../core/errors.js";
import { isObject } from "../core/guards.js";
import { Handle } from "../core/handle.js";
import { builtins } from "./builtins.js";

export let wrapEvent: (handle: Handle, device: Device) => Event;
export let eventHandle: (event: Event) => Handle;

/** A point in a stream's work, from `stream.record()`. */
export class Event {
  readonly #handle: Handle;
  readonly #device: Device;

  private constructor(handle: Handle, device: Device) {
    if (!(handle instanceof Handle)) throw new TypeError("Make an Event with stream.record().");
    this.#handle = handle;
    this.#device = device;
  }

  static {
    wrapEvent = (handle, device) => new Event(handle, device);
    eventHandle = (event: unknown) => {
      if (isObject(event) && #handle in event) return event.#handle;
      throw new TypeError(`Expected an Event, got ${describeValue(event)}`);
    };
  }

  /** Resolves when the stream has reached the event. */
  synchronize(): Promise<void> {
    return builtins.synchronizeEvent.async(this.#device, this.#handle);
  }

  isDone(): boolean {
    return builtins.queryEvent(this.#device, this.#handle);
  }

  /** The GPU's time between two events that have both been reached. */
  millisecondsSince(start: Event): number {
    return builtins.elapsedTime(this.#device, eventHandle(start), this.#handle);
  }

  dispose(): void {
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
