import { native } from "./addon.js";
import { rejectValue } from "./errors.js";
import { isObject } from "./guards.js";
import { memo } from "./memo.js";

/** A DLPack device type. `cuda_host` is pinned host memory. */
export type DeviceType =
  | "cpu"
  | "cuda"
  | "cuda_host"
  | "opencl"
  | "vulkan"
  | "metal"
  | "vpi"
  | "rocm"
  | "rocm_host"
  | "ext_dev"
  | "cuda_managed"
  | "oneapi"
  | "webgpu"
  | "hexagon"
  | "maia"
  | "trn";

/** A device by name: `"cpu"`, `"cuda:1"`. Without an index it is 0. */
export type Device<Type extends DeviceType = DeviceType> = Type | `${Type}:${number}`;

export type DeviceLike<Type extends DeviceType = DeviceType> =
  Device<Type> | { readonly type: Type; readonly id?: number };

/** DLPack's codes. */
export const enum DeviceCode {
  Cpu = 1,
  Cuda = 2,
  CudaHost = 3,
  RocmHost = 11,
  CudaManaged = 13,
}

const packName = memo(native.packDevice);

/** The type's code in the high half and the index in the low, as the addon packs devices. */
export function packDevice(value: unknown): number {
  let name = value;
  if (isObject(value)) {
    const { type, id = 0 } = value;
    if (typeof type === "string" && typeof id === "number") name = `${type}:${id}`;
  }
  const packed = typeof name === "string" ? packName(name) : undefined;
  return packed ?? rejectValue('a device such as "cpu" or "cuda:1"', value);
}

/** Whether it is off the host, and of a type that TVM-FFI's table of streams can index. */
export function hasStreams(packed: number): boolean {
  const code = packed >> 16;
  return (
    code < 0x100 && ![0, DeviceCode.Cpu, DeviceCode.CudaHost, DeviceCode.RocmHost].includes(code)
  );
}

export function unpackDevice(packed: number): Device {
  return native.deviceName(packed >> 16, packed & 0xffff);
}
