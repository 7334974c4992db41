/// <reference lib="esnext.disposable" preserve="true" />
export { withSignal } from "./call/signals.js";
export { liveNativeObjects } from "./call/trampoline.js";
export { cuda, type DeviceInfo, type MemoryInfo } from "./cuda/devices.js";
export { Event } from "./cuda/event.js";
export { Graph } from "./cuda/graph.js";
export { type ForeignStream, Stream, type StreamLike, withStream } from "./cuda/stream.js";
export type { Device, DeviceLike, DeviceType } from "./core/device.js";
export type { DType, DTypeLike } from "./core/dtype.js";
export { FfiError } from "./core/errors.js";
export { Dict } from "./objects/dict.js";
export { List } from "./objects/list.js";
export { Module } from "./objects/module.js";
export { FfiObject } from "./objects/object.js";
export {
  getGlobalFunction,
  listGlobalFunctions,
  registerGlobalFunction,
  removeGlobalFunction,
} from "./objects/globals.js";
export { Scalar } from "./call/scalar.js";
export { Tensor } from "./tensor/tensor.js";
export type {
  AnyLanes,
  ForeignTensor,
  SameDevice,
  SameDType,
  TensorLike,
  TypedArray,
} from "./tensor/tensor-types.js";
export type {
  Argument,
  BoundFunction,
  Callback,
  NativeFunction,
  ObjectArgument,
  ObjectValue,
  Value,
} from "./objects/values.js";
