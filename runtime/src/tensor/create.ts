// Making tensors. `label` is the method that the user called.
import { DeviceCode, packDevice } from "../core/device.js";
import { type DType, dtypeName, packDType, partsOf } from "../core/dtype.js";
import { checking, FfiError, reject, rejectValue } from "../core/errors.js";
import type { Handle } from "../core/handle.js";
import { bufferOf, byteLengthOf } from "../core/typed-arrays.js";
import { attachBuffer } from "./base.js";
import { dtypeOfArray, isTypedArray } from "./buffers.js";
import { builtins, builtinsFor } from "./builtins.js";
import { holdsBitsOf, holdsValuesOf, isHalf, storageClassOf } from "./storage.js";
import type { TypedArray } from "./tensor-types.js";

export function checkDType(label: string, dtype: unknown): DType {
  return checking(label, "parameter dtype", () => dtypeName(packDType(dtype)));
}

/** A tensor over the array's own memory, whose bytes are read as `dtype`. */
export function reinterpret(
  label: string,
  array: TypedArray,
  shape: unknown,
  dtype: DType,
): Handle {
  return attachBuffer(builtinsFor(label).reinterpret(array, shape, dtype), bufferOf(array));
}

function isRounded(array: TypedArray, dtype: DType): boolean {
  return isHalf(dtype) && dtypeOfArray(array) === "float32";
}

function roundToHalves(label: string, floats: TypedArray, dtype: DType): TypedArray {
  const bits = new Uint16Array(byteLengthOf(floats) / 4);
  const halves = reinterpret(label, bits, undefined, partsOf(dtype).part);
  try {
    builtins.convert(halves, floats);
  } finally {
    halves.release();
  }
  return bits;
}

/** Shares an array of the dtype's values, bits or bytes. Rounds a Float32Array to a half format. */
export function tensorOver(label: string, data: unknown, shape: unknown, dtype: unknown): Handle {
  return checking(label, "parameter data", () => {
    if (!isTypedArray(data)) rejectValue("a typed array, an array or a foreign tensor", data);
    const given = dtypeOfArray(data);
    const type = checkDType(label, dtype ?? given);
    if (isRounded(data, type))
      return reinterpret(label, roundToHalves(label, data, type), shape, type);
    if (given === "uint8" || holdsBitsOf(data, type)) return reinterpret(label, data, shape, type);
    reject(
      `a ${isHalf(type) ? "Float32Array, " : ""}${storageClassOf(type).name} or Uint8Array, to hold ${type}`,
      `an array of ${given}`,
    );
  });
}

/** The source of a copy. Unlike `tensorOver`, it takes values only, never bits or bytes. */
export function valuesToCopy(
  label: string,
  values: TypedArray,
  shape: readonly number[],
  dtype: DType,
): Handle {
  if (holdsValuesOf(values, dtype) || isRounded(values, dtype))
    return tensorOver(label, values, shape, dtype);
  throw new TypeError(
    `${label}: cannot copy an array of ${dtypeOfArray(values)} into a tensor of ${dtype}. Convert ` +
      `values with Tensor.from(array, shape).astype("${dtype}"), or read raw bytes with ` +
      `Tensor.from(bytes, shape, "${dtype}").`,
  );
}

/** Zeroed, and in a JavaScript buffer so that `toTypedArray` can share it with no finalizer. */
function allocateOnCpu(label: string, shape: unknown, dtype: unknown): Handle {
  const { paddedSize, alignedView } = builtinsFor(label);
  const size = paddedSize(shape, dtype);
  let array: Float64Array<ArrayBuffer>;
  try {
    // Wide elements, since Node 20 allows a typed array only 2^32 of them.
    array = new Float64Array(Math.ceil(size / 8));
  } catch {
    throw new FfiError("MemoryError", `Cannot allocate ${size} bytes of host memory.`);
  }
  return attachBuffer(alignedView(array, shape, dtype), array.buffer);
}

export function allocate(
  label: string,
  shape: unknown,
  dtype: unknown,
  device: unknown = "cpu",
  zeroed = false,
): Handle {
  const packed = checking(label, "parameter device", () => packDevice(device));
  return packed === DeviceCode.Cpu << 16
    ? allocateOnCpu(label, shape, dtype)
    : builtinsFor(label).allocate(shape, dtype, device, zeroed);
}
