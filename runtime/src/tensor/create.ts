// Making tensors.
import { builtins } from "../builtins.js";
import { DeviceCode, packDevice } from "../device.js";
import { dtypeName, packDType } from "../dtype.js";
import { checking, FfiError, refuseValue } from "../errors.js";
import { bufferOf, dtypeOfArray, isTypedArray } from "./buffers.js";
import { storageFor } from "./storage.js";
import { setBuffer, type Tensor } from "./tensor.js";

export function tensorOver(data: unknown, shape: unknown, dtype: unknown): Tensor {
  return checking("Tensor.from", "parameter data", () => {
    if (!isTypedArray(data)) refuseValue("a typed array or a foreign tensor", data);
    const type = checking("Tensor.from", "parameter dtype", () =>
      dtypeName(packDType(dtype ?? dtypeOfArray(data))),
    );
    const array = storageFor(data, type);
    return setBuffer(builtins.reinterpret(array, shape, type), bufferOf(array));
  });
}

/** Zeroed, and in a JavaScript buffer so that `toTypedArray` can share it with no finalizer. */
function allocateOnCpu(shape: unknown, dtype: unknown): Tensor {
  const size = builtins.paddedSize(shape, dtype);
  let array: Float64Array<ArrayBuffer>;
  try {
    // Wide elements, since Node 20 allows a typed array only 2^32 of them.
    array = new Float64Array(Math.ceil(size / 8));
  } catch {
    throw new FfiError("MemoryError", `Cannot allocate ${size} bytes of host memory.`);
  }
  return setBuffer(builtins.alignedView(array, shape, dtype), array.buffer);
}

export function allocate(
  shape: unknown,
  dtype: unknown,
  device: unknown = "cpu",
  zeroed = false,
): Tensor {
  const packed = checking("A new Tensor", "parameter device", () => packDevice(device));
  return packed === DeviceCode.Cpu << 16
    ? allocateOnCpu(shape, dtype)
    : builtins.allocate(shape, dtype, device, zeroed);
}
