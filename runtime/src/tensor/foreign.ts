// Tensors of other libraries.
import { builtinBinder } from "../call/builtins.js";
import { handle } from "../call/codecs/handles.js";
import { shape } from "../call/codecs/containers.js";
import { streamNamedBy } from "../call/stream-choice.js";
import { type DType, dtypeName, packDType } from "../core/dtype.js";
import { reject, rejectValue } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { isFunction, isObject } from "../core/guards.js";
import type { Handle } from "../core/handle.js";
import { bufferOf } from "../core/typed-arrays.js";
import { attachBuffer, tensorHandle } from "./base.js";
import { dtypeOfArray, isTypedArray, putTypedArray } from "./buffers.js";
import { holdsBitsOf } from "./storage.js";
import type { ForeignTensor, TypedArray } from "./tensor-types.js";

// Not from builtins.ts, whose codec imports foreign tensors with this file.
const bind = builtinBinder({
  optionalShape: shape,
  tensor: {
    ...handle,
    write: (array, cell) => putTypedArray(cell, array as TypedArray),
  },
});
const fromDlpack = bind<(address: bigint) => Handle>("fromDlpack");
const isOnGpu = bind<(tensor: Handle) => boolean>("isOnGpu");
const noteProducer = bind<(tensor: Handle, stream: bigint) => void>("noteProducer");
const reinterpret = bind<(data: TypedArray, dims: unknown, dtype: DType) => Handle>(
  "reinterpret",
  "A tensor of { type, data, dims }",
);

/** The shape of onnxruntime's and transformers.js's tensors. */
function hasDims(value: Record<PropertyKey, unknown>): boolean {
  return (
    Array.isArray(value["dims"]) && typeof value["type"] === "string" && isTypedArray(value["data"])
  );
}

export function isForeignTensor(value: unknown): value is ForeignTensor {
  return (
    isObject(value) &&
    (isFunction(value["__tvm_ffi_object__"]) || isFunction(value["__dlpack__"]) || hasDims(value))
  );
}

function importDims({ type, data, dims }: Record<string, unknown>): Handle {
  const dtype = dtypeName(packDType(type));
  if (!isTypedArray(data)) rejectValue("a tensor whose data is a typed array", data);
  if (!holdsBitsOf(data, dtype))
    reject(`a tensor whose data holds its type, ${dtype}`, `data of ${dtypeOfArray(data)}`);
  return attachBuffer(reinterpret(data, dims, dtype), bufferOf(data));
}

/** Makes `tensor` name the stream that `origin` names, if that names one. */
export function inheritStream<T extends object>(tensor: T, origin: object): T {
  const ask: unknown = Reflect.get(origin, "__tvm_ffi_env_stream__");
  if (!isFunction(ask)) return tensor;
  const value = ask.bind(origin);
  return Object.defineProperty(tensor, "__tvm_ffi_env_stream__", { value, writable: true });
}

interface Imported {
  handle: Handle;
  /** Whether the handle was made for this import, so that the caller must release it. */
  isNew: boolean;
}

export function importTensor(foreign: ForeignTensor): Imported {
  const imported = importHandle(foreign);
  if (imported.handle.device === 0 || imported.handle.isReleased) return imported;
  if (!("__tvm_ffi_env_stream__" in foreign) || !isOnGpu(imported.handle)) return imported;
  try {
    // Work on any other stream must wait for what the producer has queued.
    const stream = streamNamedBy(foreign);
    if (stream !== undefined) noteProducer(imported.handle, stream);
    return imported;
  } catch (error) {
    if (imported.isNew) imported.handle.release();
    throw error;
  }
}

function importHandle(foreign: ForeignTensor): Imported {
  const members = foreign as Record<string, unknown>;
  const unwrap = members["__tvm_ffi_object__"];
  if (isFunction(unwrap)) {
    const tensor: unknown = unwrap.call(foreign);
    if (tensorHandle(tensor).tag !== Tag.Tensor)
      rejectValue("an object whose __tvm_ffi_object__() gives a Tensor", tensor);
    return { handle: tensorHandle(tensor), isNew: false };
  }
  const toDlpack = members["__dlpack__"];
  if (!isFunction(toDlpack)) return { handle: importDims(members), isNew: true };
  const address = toDlpack.call(foreign);
  if (typeof address !== "bigint")
    rejectValue("an object whose __dlpack__() gives a bigint address", address);
  return { handle: fromDlpack(address), isNew: true };
}
