// What streams, events and graphs ask of the addon.
import { builtinBinder } from "../call/builtins.js";
import type { Codec, Encoding } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { pointer } from "../call/codecs/scalars.js";
import type { StreamState } from "../call/stream-choice.js";
import type { Device } from "../core/device.js";
import { rejectDisposed } from "../core/errors.js";
import { putLong, Tag } from "../core/frame.js";
import type { Handle } from "../core/handle.js";

export function putStreamArgument(
  stream: StreamState,
  tag: Tag,
  cell: number,
  call: Encoding,
): void {
  if (stream.disposed) rejectDisposed("a live Stream");
  putLong(cell, tag, stream.handle);
  (call.streamArguments ??= []).push(stream);
}

const stream: Codec = {
  ...pointer,
  write: (state, cell, call) => putStreamArgument(state as StreamState, Tag.Pointer, cell, call),
};

const bind = builtinBinder({ any, stream });

export const builtins = {
  listDevices: bind<() => Map<string, unknown>[]>("listDevices"),
  driverVersion: bind<() => number>("driverVersion"),
  memoryInfo: bind<(device: unknown) => Map<string, unknown>>("memoryInfo"),
  trimMemory: bind<(device: unknown) => void>("trimMemory"),
  createStream: bind<(device: Device, ordered: unknown) => Handle>("createStream"),
  currentStream: bind<(device: Device) => bigint>("currentStream"),
  leasedStream: bind<(lease: Handle) => bigint>("leasedStream"),
  streamDevice: bind<(stream: bigint) => Device>("streamDevice"),
  synchronizeStream: bind<(device: Device, stream: StreamState) => void>("synchronizeStream"),
  queryStream: bind<(device: Device, stream: StreamState) => boolean>("queryStream"),
  recordEvent:
    bind<(device: Device, stream: StreamState, timing: unknown) => Handle>("recordEvent"),
  waitForEvent: bind<(device: Device, stream: StreamState, event: Handle) => void>("waitForEvent"),
  synchronizeEvent: bind<(device: Device, event: Handle) => void>("synchronizeEvent"),
  queryEvent: bind<(device: Device, event: Handle) => boolean>("queryEvent"),
  elapsedTime: bind<(device: Device, start: Handle, end: Handle) => number>("elapsedTime"),
  beginCapture: bind<(device: Device, stream: StreamState) => void>("beginCapture"),
  endCapture: bind<() => Handle>("endCapture"),
  replay: bind<(graph: Handle, stream: StreamState) => void>("replay"),
};
