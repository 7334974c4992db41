import type { Device } from "../core/device.js";
import { describeValue } from "../core/errors.js";
import { Handle } from "../core/handle.js";
import { builtins } from "./builtins.js";
import { DeviceResource, handleOfResource } from "./resource.js";

export let wrapEvent: (handle: Handle, device: Device) => Event;

export function eventHandle(event: Event): Handle {
  if (event instanceof Event) return handleOfResource(event);
  throw new TypeError(`Expected an Event, got ${describeValue(event)}`);
}

/** A point in a stream's work, from `stream.record()`. */
export class Event extends DeviceResource {
  private constructor(handle: Handle, device: Device) {
    if (!(handle instanceof Handle)) throw new TypeError("Make an Event with stream.record().");
    super("Event", handle, device);
  }

  static {
    wrapEvent = (handle, device) => new Event(handle, device);
  }

  /** Resolves when the stream has reached the event. */
  synchronize(): Promise<void> {
    return builtins.synchronizeEvent.async(this.device, handleOfResource(this));
  }

  isDone(): boolean {
    return builtins.queryEvent(this.device, handleOfResource(this));
  }

  /** The GPU's time between two events that have both been reached. */
  millisecondsSince(start: Event): number {
    return builtins.elapsedTime(this.device, eventHandle(start), handleOfResource(this));
  }
}
