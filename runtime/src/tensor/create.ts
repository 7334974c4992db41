// Making tensors.
import { builtins } from "../builtins.js";
import { packDevice, unpackDevice } from "../device.js";
import { type DType, dtypeName, elementBits, packDType } from "../dtype.js";
import { checking, FfiError, refuse, refuseValue } from "../errors.js";
import { reserve } from "../frame.js";
import { retain } from "../handle.js";
import { Mark, openTvmFfi } from "../native.js";
import {
  bufferOf,
  byteLengthOf,
  byteOffsetOf,
  dtypeOfArray,
  isTypedArray,
  putTypedArray,
} from "./buffers.js";
import { byteSizeOf, checkedShape } from "./layout.js";
import { arrayClassOf, storageFor } from "./storage.js";
import { setMemory, type Tensor, wrapTensor } from "./tensor.js";
import type { TypedArray } from "./tensor-types.js";

const ALIGNMENT = 64;

function wrapArray(array: TypedArray): { tensor: Tensor; address: number } {
  openTvmFfi();
  const mark = new Mark();
  try {
    const cell = reserve(1);
    const address = putTypedArray(cell, array);
    return { tensor: wrapTensor(retain(cell)), address };
  } finally {
    mark.unwind();
  }
}

function reinterpret(flat: Tensor, shape: number[], dtype: DType, byteOffset: number): Tensor {
  try {
    return builtins.view(flat, shape, undefined, dtype, byteOffset);
  } finally {
    flat.dispose();
  }
}

export function tensorOver(data: unknown, shape: unknown, dtype: unknown): Tensor {
  const check = <T>(name: string, body: () => T): T =>
    checking("Tensor.from", `parameter ${name}`, body);
  const given = check("data", () =>
    isTypedArray(data) ? data : refuseValue("a typed array or a foreign tensor", data),
  );
  const type =
    dtype === undefined ? dtypeOfArray(given) : check("dtype", () => dtypeName(packDType(dtype)));
  const wanted = shape === undefined ? undefined : check("shape", () => checkedShape(shape));
  const array = check("data", () => storageFor(given, type));
  let { tensor } = check("data", () => wrapArray(array));
  if (wanted || type !== dtypeOfArray(array)) {
    const count = Math.floor((8 * byteLengthOf(array)) / elementBits(type));
    const extents = wanted ?? [count];
    const isAligned = byteOffsetOf(array) % arrayClassOf(type).BYTES_PER_ELEMENT === 0;
    if (byteSizeOf(extents, type) !== byteLengthOf(array) || !isAligned) {
      tensor.dispose();
      if (!isAligned)
        check("data", () =>
          refuse(`aligned for ${type}`, `a byte offset of ${byteOffsetOf(array)}`, RangeError),
        );
      check("shape", () =>
        refuse(`one for the ${count} elements given`, `[${extents.join(", ")}]`, RangeError),
      );
    }
    tensor = reinterpret(tensor, extents, type, 0);
  }
  return setMemory(tensor, bufferOf(array), byteOffsetOf(array));
}

/** Zeroed, and in a JavaScript buffer so that `toTypedArray` can share it with no finalizer. */
function allocateOnCpu(shape: number[], dtype: DType): Tensor {
  const size = byteSizeOf(shape, dtype);
  let buffer: ArrayBuffer;
  try {
    buffer = new ArrayBuffer(size + ALIGNMENT);
  } catch {
    throw new FfiError("MemoryError", `Cannot allocate ${size} bytes of host memory.`);
  }
  // Wide elements, since Node 20 allows a typed array only 2^32 of them.
  const { tensor, address } = wrapArray(
    new Float64Array(buffer, 0, Math.floor(buffer.byteLength / 8)),
  );
  const padding = -address & (ALIGNMENT - 1);
  return setMemory(reinterpret(tensor, shape, dtype, padding), buffer, padding);
}

export function allocate(
  label: string,
  shape: unknown,
  dtype: unknown,
  device: unknown = "cpu",
  zeroed: boolean,
): Tensor {
  const extents = checking(label, "parameter shape", () => checkedShape(shape));
  const type = checking(label, "parameter dtype", () => dtypeName(packDType(dtype)));
  const place = checking(label, "parameter device", () => unpackDevice(packDevice(device)));
  return place === "cpu"
    ? allocateOnCpu(extents, type)
    : builtins.allocate(extents, type, place, zeroed);
}
