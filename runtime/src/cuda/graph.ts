import type { Device } from "../core/device.js";
import { isPromise } from "../core/guards.js";
import { Handle } from "../core/handle.js";
import { builtins } from "./builtins.js";
import { DeviceResource, handleOfResource } from "./resource.js";
import { stateOf, Stream, type StreamLike, withStream } from "./stream.js";

/** Recorded GPU work that replays in one launch. It keeps the tensors of that work alive. */
export class Graph extends DeviceResource {
  private constructor(handle: Handle, device: Device) {
    if (!(handle instanceof Handle)) throw new TypeError("Make a Graph with Graph.capture.");
    super("Graph", handle, device);
  }

  /** Runs `body` on `stream` and records its GPU work instead of running it. `body` cannot await. */
  static capture(stream: StreamLike, body: () => unknown): Graph {
    const target = Stream.from(stream);
    builtins.beginCapture(target.device, stateOf(target));
    try {
      if (isPromise(withStream(target, body)))
        throw new TypeError("Graph.capture: the body must not be async.");
    } catch (error) {
      abandonCapture();
      throw error;
    }
    return new Graph(builtins.endCapture(), target.device);
  }

  /** Queues the work, by default on the current stream of the device that it was captured on. */
  replay(stream: StreamLike = Stream.current(this.device)): void {
    builtins.replay(handleOfResource(this), stateOf(Stream.from(stream, this.device)));
  }
}

function abandonCapture(): void {
  try {
    builtins.endCapture().release();
  } catch {
    // The body's error is the one that explains why the capture failed.
  }
}
