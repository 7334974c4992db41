// Reading a tensor's values into JavaScript, and converting them between dtypes.
import { isHost } from "../core/device.js";
import { type DType, packDType, partsOf } from "../core/dtype.js";
import type { Handle } from "../core/handle.js";
import { isBorrowed, tensorHandle } from "./base.js";
import { builtins, builtinsFor } from "./builtins.js";
import { allocate, checkDType, reinterpret } from "./create.js";
import type { TensorDescription } from "./description.js";
import { formatHeader } from "./format.js";
import { mirrorOf, sharedMemoryOf } from "./host-memory.js";
import { defaultDTypeOf, flatten, nest, pathOf, widen } from "./nested.js";
import { type ArrayClass, exactClassOf, isHalf, storageClassOf } from "./storage.js";
import type { TypedArray } from "./tensor-types.js";
import type { NestedValues } from "./value-types.js";

function releasing<T>(handle: Handle, body: (handle: Handle) => T): T {
  try {
    return body(handle);
  } finally {
    handle.release();
  }
}

/** Why JavaScript cannot be given the memory, if there is a reason. */
function obstacleToSharing(layout: TensorDescription): string | undefined {
  if (!isHost(layout.deviceType)) return "is not in host memory";
  if (!layout.isContiguous) return "is not contiguous";
  return layout.isReadOnly ? "is read-only" : undefined;
}

/** The stored bytes as an array of `Class`: shared if possible, and otherwise copied. */
function stored(tensor: object, layout: TensorDescription, Class: ArrayClass): TypedArray {
  const length = layout.byteSize / Class.BYTES_PER_ELEMENT;
  if (length === 0) return new Class(0);
  if (obstacleToSharing(layout)) {
    const copy = new Class(length);
    const label = "Reading a Tensor";
    releasing(reinterpret(label, copy, layout.shape, layout.dtype), (target) =>
      builtinsFor(label).copy(target, tensor, true),
    );
    return copy;
  }
  const handle = tensorHandle(tensor);
  if (layout.deviceType === "cuda_host") builtins.awaitQueuedWork(handle);
  const [buffer, offset] = isBorrowed(handle)
    ? mirrorOf(handle)
    : sharedMemoryOf(handle, layout.data);
  return new Class(buffer, offset, length);
}

/** Converts each number into the contiguous host `target`. Gives the index of one that does not fit, or -1. */
function convertInto(target: object, tensor: object, layout: TensorDescription): number {
  if (isHost(layout.deviceType) && layout.isContiguous) return builtins.convert(target, tensor);
  const label = "Reading a Tensor";
  return releasing(allocate(label, layout.shape, layout.dtype), (packed) => {
    builtinsFor(label).copy(packed, tensor, true);
    return builtins.convert(target, packed);
  });
}

/** Every lane and complex part, as a number of `Class`. */
function widened(tensor: object, layout: TensorDescription, Class: ArrayClass): TypedArray {
  const numbers = new Class(layout.size * partsOf(layout.dtype).count);
  convertInto(numbers, tensor, layout);
  return numbers;
}

export function bytesOf(tensor: object, layout: TensorDescription): Uint8Array {
  return stored(tensor, layout, Uint8Array) as Uint8Array;
}

export function valuesOf(tensor: object, layout: TensorDescription): TypedArray {
  if (isHalf(layout.dtype)) return widened(tensor, layout, Float32Array);
  return stored(tensor, layout, storageClassOf(layout.dtype));
}

export function memoryOf(tensor: object, layout: TensorDescription): TypedArray {
  const fail = (reason: string, remedy: string): never => {
    throw new TypeError(`Tensor.asTypedArray: ${formatHeader(layout)} ${reason}. ${remedy}`);
  };
  const obstacle = obstacleToSharing(layout);
  if (obstacle) fail(obstacle, "Read it with toTypedArray().");
  if (isHalf(layout.dtype))
    fail("has no typed array of its dtype", "Use copyFrom(), or toBytes() for its bits.");
  if (isBorrowed(tensorHandle(tensor)))
    fail("lasts for this callback only", "Use toTypedArray(), whose changes are written back.");
  return valuesOf(tensor, layout);
}

export function nestedOf(tensor: object, layout: TensorDescription): unknown {
  const { part, count } = partsOf(layout.dtype);
  const numbers = exactClassOf(layout.dtype)
    ? valuesOf(tensor, layout)
    : widened(tensor, layout, Float32Array);
  return nest(count === 1 ? layout.shape : [...layout.shape, count], (index) =>
    part === "bool" ? numbers[index] !== 0 : numbers[index],
  );
}

/** A new CPU tensor. `fill` gives the index of an element that does not fit, or -1. */
function filled(
  label: string,
  shape: readonly number[],
  dtype: DType,
  fill: (target: Handle) => number,
): Handle {
  const target = allocate(label, shape, dtype);
  try {
    const index = fill(target);
    if (index < 0) return target;
    throw new RangeError(
      `${label}: ${dtype} cannot hold the value at ${pathOf(index, shape) || "[]"}`,
    );
  } catch (error) {
    target.release();
    throw error;
  }
}

/** The values in a new CPU tensor of `dtype`. */
export function convert(tensor: object, layout: TensorDescription, dtype: DType): Handle {
  const label = "Tensor.astype";
  const { count } = partsOf(layout.dtype);
  if (packDType(dtype) >> 16 !== packDType(layout.dtype) >> 16)
    throw new TypeError(`${label}: ${layout.dtype} and ${dtype} differ in their lanes`);
  if (partsOf(dtype).count < count)
    throw new TypeError(`${label}: ${dtype} would lose the imaginary parts of ${layout.dtype}`);
  return filled(label, layout.shape, dtype, (target) => {
    if (dtype !== layout.dtype) return Math.floor(convertInto(target, tensor, layout) / count);
    builtinsFor(label).copy(target, tensor, true);
    return -1;
  });
}

export function fromNested(data: NestedValues, given: unknown, surplus: unknown): Handle {
  const label = "Tensor.from";
  if (Array.isArray(given) || surplus !== undefined)
    throw new TypeError(`${label}: nested arrays take a dtype but no shape; reshape() the result`);
  const { shape, elements } = flatten(data);
  const dtype = checkDType(label, given ?? defaultDTypeOf(elements));
  const { count } = partsOf(dtype);
  if (count !== 1 && shape.pop() !== count)
    throw new TypeError(`${label}: each element of ${dtype} must be an array of ${count}`);
  return filled(label, shape, dtype, (target) => {
    const numbers = widen(elements, dtype);
    const index = typeof numbers === "number" ? numbers : builtins.convert(target, numbers);
    return Math.floor(index / count);
  });
}
