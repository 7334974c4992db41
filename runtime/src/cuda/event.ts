import { builtins } from "../builtins.js";
import { describeValue } from "../errors.js";
import { Handle } from "../handle.js";

export let wrapEvent: (handle: Handle, ordinal: number) => Event;
export let eventHandle: (event: Event) => Handle;

/** A point in a stream's work, from `stream.record()`. */
export class Event {
  readonly #handle: Handle;
  readonly #ordinal: number;

  private constructor(handle: Handle, ordinal: number) {
    if (!(handle instanceof Handle)) throw new TypeError("Make an Event with stream.record().");
    this.#handle = handle;
    this.#ordinal = ordinal;
  }

  static {
    wrapEvent = (handle, ordinal) => new Event(handle, ordinal);
    eventHandle = (event: unknown) => {
      if (typeof event === "object" && event !== null && #handle in event) return event.#handle;
      throw new TypeError(`Expected an Event, got ${describeValue(event)}`);
    };
  }

  /** Resolves when the stream has reached the event. */
  synchronize(): Promise<void> {
    return builtins.synchronizeEvent.async(this.#ordinal, this.#handle);
  }

  isDone(): boolean {
    return builtins.queryEvent(this.#ordinal, this.#handle);
  }

  /** The GPU's time between two events that have both been reached. */
  millisecondsSince(start: Event): number {
    return builtins.elapsedTime(this.#ordinal, eventHandle(start), this.#handle);
  }

  dispose(): void {
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
