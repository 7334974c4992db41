import {
  currentScope,
  runInScope,
  scopedStream,
  scopeWith,
  StreamState,
} from "../call/stream-choice.js";
import { addressOf } from "../core/address.js";
import { CONTENTS, contentsOf, disposed, SNAPSHOT } from "../core/contents.js";
import {
  type Device,
  type DeviceLike,
  hasStreams,
  packDevice,
  unpackDevice,
} from "../core/device.js";
import { checking, describeValue, reject, rejectDisposed, rejectValue } from "../core/errors.js";
import { isFunction, isObject } from "../core/guards.js";
import type { Handle } from "../core/handle.js";
import { builtins } from "./builtins.js";
import { Event, eventHandle, wrapEvent } from "./event.js";

/** A stream of another library. The pair is the protocol's version, 0, and the stream's handle. */
export interface ForeignStream {
  __cuda_stream__(): readonly [version: number, handle: bigint] | readonly (number | bigint)[];
}

export type StreamLike = Stream | ForeignStream;

export function isStreamLike(value: unknown): value is StreamLike {
  return isObject(value) && isFunction(value["__cuda_stream__"]);
}

function foreignHandle(stream: ForeignStream): bigint {
  const pair: unknown = stream.__cuda_stream__();
  if (!Array.isArray(pair) || pair.length !== 2)
    rejectValue("a stream whose __cuda_stream__() gives [0, handle]", pair);
  const [version, handle] = pair as unknown[];
  if (version !== 0 && version !== 0n)
    reject(
      "a stream of __cuda_stream__ protocol version 0",
      `${describeValue(version)} as its version`,
    );
  return addressOf(handle) ?? rejectValue("a stream whose handle is an address", handle);
}

/** The state of a Stream or of a foreign stream; the latter's device is left unknown. */
export let streamStateOf: (value: unknown) => StreamState | undefined;
export let stateOf: (stream: Stream) => StreamState;

interface StreamOptions {
  /** False gives CUDA's raw semantics: a non-blocking stream, which you order yourself. */
  ordered?: boolean | undefined;
}

/** A queue of work on one device. Work on the same memory runs in program order, on any stream. */
export class Stream {
  readonly #state: StreamState;
  readonly #lease: Handle | undefined;
  /** @internal */
  readonly [CONTENTS] = contentsOf(this);

  constructor(device: DeviceLike<"cuda"> = "cuda", { ordered = true }: StreamOptions = {}) {
    if (device instanceof StreamState) {
      this.#state = device;
      return;
    }
    const packed = checking("new Stream", "parameter device", () => packDevice(device));
    const lease = (this.#lease = builtins.createStream(unpackDevice(packed), ordered));
    this.#state = new StreamState(builtins.leasedStream(lease), packed, lease);
  }

  static {
    stateOf = (stream) => stream.#state;
    streamStateOf = (value) => {
      if (!isStreamLike(value)) return undefined;
      if (!(#state in value)) return new StreamState(foreignHandle(value), 0);
      return value.#state.disposed ? rejectDisposed("a live Stream") : value.#state;
    };
  }

  /** Somebody else's stream, which must outlast every use. Needs no driver. */
  static fromHandle(handle: bigint | number, device: DeviceLike): Stream {
    const address = checking(
      "Stream.fromHandle",
      "parameter handle",
      () => addressOf(handle) ?? rejectValue("an address", handle),
    );
    const packed = checking("Stream.fromHandle", "parameter device", () => {
      const given = packDevice(device);
      return hasStreams(given) ? given : rejectValue("a device that has streams", device);
    });
    return viewOf(new StreamState(address, packed));
  }

  /** Wraps a foreign stream. Without `device`, the driver is asked whose the stream is. */
  static from(stream: StreamLike, device?: DeviceLike): Stream {
    const state = checking(
      "Stream.from",
      "parameter stream",
      () => streamStateOf(stream) ?? rejectValue("a Stream or a foreign stream", stream),
    );
    if (device !== undefined) return Stream.fromHandle(state.handle, device);
    if (state.device !== 0) return stream as Stream;
    return Stream.fromHandle(state.handle, builtins.streamDevice(state.handle));
  }

  static default(device: DeviceLike = "cuda"): Stream {
    return Stream.fromHandle(0n, device);
  }

  /** The stream of the innermost `withStream` for the device, or else native code's, or the default. */
  static current(device: DeviceLike = "cuda"): Stream {
    const fallback = Stream.default(device);
    const scoped = scopedStream(currentScope(), fallback.#state.device);
    if (scoped) return viewOf(scoped);
    return Stream.fromHandle(builtins.currentStream(fallback.device), device);
  }

  get handle(): bigint {
    return this.#state.handle;
  }

  get device(): Device {
    return unpackDevice(this.#state.device);
  }

  /** Resolves when all work queued so far has run, that of earlier `.async` calls included. */
  async synchronize(): Promise<void> {
    await builtins.synchronizeStream.async(this.device, this.#state);
  }

  /** Blocks the JS thread until all work queued so far has run. */
  synchronizeSync(): void {
    builtins.synchronizeStream(this.device, this.#state);
  }

  isIdle(): boolean {
    return builtins.queryStream(this.device, this.#state);
  }

  /** Marks the end of the work queued so far. */
  record({ timing = true } = {}): Event {
    return wrapEvent(builtins.recordEvent(this.device, this.#state, timing), this.device);
  }

  /** Makes later work wait for an event, or for all that another stream has queued so far. */
  waitFor(other: Event | StreamLike): void {
    const event = other instanceof Event ? other : Stream.from(other).record({ timing: false });
    try {
      builtins.waitForEvent(this.device, this.#state, eventHandle(event));
    } finally {
      if (event !== other) event.dispose();
    }
  }

  __cuda_stream__(): [version: 0, handle: bigint] {
    if (this.#state.disposed) throw new TypeError("This Stream has been disposed of.");
    return [0, this.#state.handle];
  }

  /** Work that is already queued still runs. Somebody else's stream is left as it is. */
  dispose(): void {
    if (!this.#lease) return;
    this.#state.disposed = true;
    this.#lease.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    if (this.#state.disposed) return "Stream(disposed)";
    return `Stream(device=${this.device}, handle=0x${this.handle.toString(16)})`;
  }

  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [SNAPSHOT](): unknown {
    return this.#state.disposed ? disposed() : this.toString();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/** A Stream that owns nothing. */
function viewOf(state: StreamState): Stream {
  return Reflect.construct(Stream, [state]) as Stream;
}

/** Runs `body` with `stream` as its device's stream: across `await` too, and for this task alone. */
export function withStream<T>(stream: StreamLike, body: () => T): T {
  return runInScope(scopeWith(stateOf(Stream.from(stream))), body);
}
