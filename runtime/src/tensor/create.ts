// Making tensors. `label` is the method that the user called.
import { DeviceCode, packDevice } from "../core/device.js";
import { dtypeName, packDType } from "../core/dtype.js";
import { checking, FfiError, rejectValue } from "../core/errors.js";
import type { Handle } from "../core/handle.js";
import { bufferOf } from "../core/typed-arrays.js";
import { attachBuffer } from "./base.js";
import { dtypeOfArray, isTypedArray } from "./buffers.js";
import { builtinsFor } from "./builtins.js";
import { storageFor } from "./storage.js";

export function tensorOver(label: string, data: unknown, shape: unknown, dtype: unknown): Handle {
  return checking(label, "parameter data", () => {
    if (!isTypedArray(data)) rejectValue("a typed array or a foreign tensor", data);
    const type = checking(label, "parameter dtype", () =>
      dtypeName(packDType(dtype ?? dtypeOfArray(data))),
    );
    const array = storageFor(data, type);
    return attachBuffer(builtinsFor(label).reinterpret(array, shape, type), bufferOf(array));
  });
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
