// Which streams a call runs on.
import { AsyncLocalStorage, executionAsyncId } from "node:async_hooks";
import { addressOf } from "../core/address.js";
import { DeviceCode } from "../core/device.js";
import { describeValue } from "../core/errors.js";
import { CELL, words } from "../core/frame.js";
import { isFunction } from "../core/guards.js";
import type { Encoding } from "./codec.js";

const CURRENT = 0;
const ARGUMENT = 1;
const INHERITED = 2;

/** Each has a cell in every call, and a specialised call has room for only so many. */
const MOST_SCOPED_DEVICES = 64;

export class StreamState {
  readonly low: number;
  readonly high: number;
  disposed = false;

  constructor(
    readonly handle: bigint,
    /** Packed; 0 when it is not known. */
    readonly device: number,
    /** Keeps a stream of ours from being leased again while a scope still has it. */
    readonly lease?: object,
  ) {
    this.low = Number(BigInt.asIntN(32, handle));
    this.high = Number(BigInt.asIntN(32, handle >> 32n));
  }
}

/** Stands for the stream that native code has set, which is usually the default one. */
const NATIVE_STREAM = new StreamState(0n, 0);

/** The innermost stream of each device, innermost first. */
export type Scope = readonly StreamState[];

const NO_SCOPE: Scope = [];
const storage = new AsyncLocalStorage<Scope>();

/** Whether any scope was ever entered. Until then a call has no need to look. */
export const scopesInUse = new Uint8Array(1);

// Up to Node 22 a store lives on the running task's resource, and finding that costs as much as
// a call. There a task's id names its resource, so the last answer holds until the id changes.
const isStoredByTask = "kResourceStore" in storage;
const NO_TASK = -1;
const last = { task: NO_TASK, scope: NO_SCOPE };

export function currentScope(): Scope {
  if (scopesInUse[0] === 0) return NO_SCOPE;
  const task = executionAsyncId();
  if (task === last.task) return last.scope;
  last.task = isStoredByTask && task > 0 ? task : NO_TASK;
  return (last.scope = storage.getStore() ?? NO_SCOPE);
}

export function runInScope<T>(scope: Scope, body: () => T): T {
  if (scope === currentScope()) return body();
  scopesInUse[0] = 1;
  last.task = NO_TASK;
  try {
    return storage.run(scope, body);
  } finally {
    last.task = NO_TASK;
  }
}

export function scopeWith(stream: StreamState): Scope {
  const outer = currentScope().filter(({ device }) => device !== stream.device);
  if (outer.length >= MOST_SCOPED_DEVICES) {
    throw new RangeError(`withStream: scopes can cover at most ${MOST_SCOPED_DEVICES} devices`);
  }
  return [stream, ...outer];
}

export function scopedStream(scope: Scope, device: number): StreamState | undefined {
  // Managed memory belongs to the CUDA device of the same index.
  const owner =
    device >> 16 === DeviceCode.CudaManaged ? (DeviceCode.Cuda << 16) | (device & 0xffff) : device;
  for (const stream of scope) {
    if (stream.device === device || stream.device === owner) return stream;
  }
  return undefined;
}

function putStream(cell: number, device: number, role: number, stream: StreamState): void {
  if (stream.disposed)
    throw new Error("The stream of the enclosing withStream has been disposed of.");
  words[cell] = device;
  words[cell + 1] = role;
  words[cell + 2] = stream.low;
  words[cell + 3] = stream.high;
}

/** Writes the stream cells of a call whose first tensor off the host is on `device`, and counts them. */
export function putCurrentStreams(first: number, device: number, fallback = NATIVE_STREAM): number {
  const scope = currentScope();
  const only = scope.length === 1 ? scope[0] : undefined;
  if (only?.device === device) {
    putStream(first, device, CURRENT, only);
    return 1;
  }
  let count = 0;
  if (device !== 0) {
    const stream = scopedStream(scope, device) ?? fallback;
    putStream(first, device, stream === NATIVE_STREAM ? INHERITED : CURRENT, stream);
    count = 1;
  }
  for (const stream of scope) {
    if (stream.device !== device) putStream(first + CELL * count++, stream.device, CURRENT, stream);
  }
  return count;
}

/** The stream that the call's foreign tensor names, if no scope outranks it. Runs user code. */
export function askForeignTensor({ foreignTensor, device }: Encoding): StreamState | undefined {
  if (!foreignTensor || scopedStream(currentScope(), device)) return undefined;
  const handle = streamNamedBy(foreignTensor);
  return handle === undefined ? undefined : new StreamState(handle, device);
}

/** What the tensor's `__tvm_ffi_env_stream__` gives, if it has one. */
export function streamNamedBy(foreignTensor: object): bigint | undefined {
  const ask: unknown = Reflect.get(foreignTensor, "__tvm_ffi_env_stream__");
  if (!isFunction(ask)) return undefined;
  const answer: unknown = ask.call(foreignTensor);
  const handle = addressOf(answer);
  if (handle !== undefined) return handle;
  throw new TypeError(
    `__tvm_ffi_env_stream__() must return a bigint address, got ${describeValue(answer)}`,
  );
}

/** Writes all of a call's stream cells, and counts them. The first decides its device and queue. */
export function putStreams(
  first: number,
  call: Encoding,
  fallback: StreamState | undefined,
): number {
  if (!call.streamArguments) return putCurrentStreams(first, call.device, fallback);
  let count = 0;
  const putArguments = (onCallDevice: boolean): void => {
    for (const stream of call.streamArguments ?? []) {
      const device = stream.device || call.device;
      if (device !== 0 && (call.device === 0 || device === call.device) === onCallDevice) {
        putStream(first + CELL * count++, device, ARGUMENT, stream);
      }
    }
  };
  putArguments(true);
  count += putCurrentStreams(first + CELL * count, call.device, fallback);
  putArguments(false);
  return count;
}
