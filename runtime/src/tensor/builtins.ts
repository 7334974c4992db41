// What tensors ask of the addon. Results are handles, which the Tensor class wraps.
import { builtinBinder } from "../call/builtins.js";
import { type Codec, kept } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { shape } from "../call/codecs/containers.js";
import { handle } from "../call/codecs/handles.js";
import { orNull } from "../call/codecs/unions.js";
import { native } from "../core/addon.js";
import { DEVICE_NAMES } from "../core/device.js";
import { type DType, SCALAR_NAMES } from "../core/dtype.js";
import { Handle } from "../core/handle.js";
import { memo } from "../core/memo.js";
import { putTensor, putTensorHandle, TENSOR_LIKE } from "./argument.js";
import type { TypedArray } from "./tensor-types.js";

native.setNames(SCALAR_NAMES, DEVICE_NAMES);

const tensor: Codec = {
  ...handle,
  name: TENSOR_LIKE,
  write(value, cell, call) {
    if (Handle.is(value)) putTensorHandle(value, value, cell, call);
    else putTensor(value, cell, call);
  },
};

const bind = builtinBinder({
  any,
  shape,
  optionalShape: orNull(shape, true),
  tensor,
  keptTensor: kept(tensor),
});

/** A Tensor, a typed array, or the handle of a tensor. */
type Base = object;
/** Comes from the user, and is checked against the builtin's signature. */
type Given = unknown;

export const builtins = {
  fromPointer:
    bind<(data: Given, shape: Given, strides: Given, dtype: Given, device: Given) => Handle>(
      "fromPointer",
    ),
  describe: bind<(tensor: Handle) => unknown[]>("describe"),
  awaitQueuedWork: bind<(tensor: Handle) => void>("awaitQueuedWork"),
  toDlpack: bind<(tensor: Base) => bigint>("toDlpack"),
  convert: bind<(target: Base, source: Base) => number>("convert"),
  readOnly: bind<(base: Base) => Handle>("readOnly"),
  view: bind<(base: Base, shape: Given, strides: Given, offset: Given) => Handle>("view"),
  reshape: bind<(base: Base, shape: Given) => Handle>("reshape"),
  slice: bind<(base: Base, axis: Given, start: Given, end: Given, step: Given) => Handle>("slice"),
  select: bind<(base: Base, axis: Given, index: Given) => Handle>("select"),
  transpose: bind<(base: Base, first: Given, second: Given) => Handle>("transpose"),
  corner: bind<(base: Base, count: number) => Handle>("corner"),
};

/** The builtins that several methods share, bound so that errors name the method. */
export const builtinsFor = memo((label: string) => ({
  allocate: bind<(shape: Given, dtype: Given, device: Given, zeroed: boolean) => Handle>(
    "allocate",
    label,
    { hot: true },
  ),
  paddedSize: bind<(shape: Given, dtype: Given) => number>("paddedSize", label),
  alignedView: bind<(array: TypedArray, shape: Given, dtype: Given) => Handle>(
    "alignedView",
    label,
  ),
  reinterpret: bind<(array: TypedArray, shape: Given, dtype: DType) => Handle>(
    "reinterpret",
    label,
  ),
  copy: bind<(target: Base, source: Given, wait: boolean) => void>("copy", label),
}));
