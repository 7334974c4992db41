import { isBelow } from "./dtype.js";
import { refuseValue } from "./errors.js";

const CODES = {
  cpu: 1,
  cuda: 2,
  cuda_host: 3,
  opencl: 4,
  vulkan: 7,
  metal: 8,
  vpi: 9,
  rocm: 10,
  rocm_host: 11,
  ext_dev: 12,
  cuda_managed: 13,
  oneapi: 14,
  webgpu: 15,
  hexagon: 16,
  maia: 17,
  trn: 18,
} as const;

/** A DLPack device type. `cuda_host` is pinned host memory. */
export type DeviceType = keyof typeof CODES;

/** A device by name: `"cpu"`, `"cuda:1"`. Without an index it is 0. */
export type Device<Type extends DeviceType = DeviceType> = Type | `${Type}:${number}`;

export type DeviceLike<Type extends DeviceType = DeviceType> =
  Device<Type> | { readonly type: Type; readonly id?: number };

export const CUDA = CODES.cuda;
export const CUDA_MANAGED = CODES.cuda_managed;

/** The type's code in the high half and the index in the low, as the addon packs devices. */
export function packDevice(value: unknown): number {
  let type: unknown, id: unknown;
  if (typeof value === "string") {
    const [name, index = "0", extra] = value.split(":");
    [type, id] = [
      name,
      extra === undefined && String(Number(index)) === index ? Number(index) : NaN,
    ];
  } else if (typeof value === "object" && value !== null) {
    ({ type, id = 0 } = value as Record<string, unknown>);
  }
  if (typeof type === "string" && isBelow(0x10000, id)) {
    const code = Object.hasOwn(CODES, type)
      ? CODES[type as DeviceType]
      : parseInt(type.split("device")[1] ?? "");
    if (isBelow(0x8000, code)) return (code << 16) | id;
  }
  return refuseValue('a device such as "cpu" or "cuda:1"', value);
}

export function deviceName(code: number, id: number): Device {
  const type = Object.entries(CODES).find(([, its]) => its === code)?.[0] ?? `device${code}`;
  return (id === 0 && isHost(type) ? type : `${type}:${id}`) as Device;
}

export function unpackDevice(packed: number): Device {
  return deviceName(packed >> 16, packed & 0xffff);
}

export function typeOfDevice(device: Device): DeviceType {
  return device.split(":")[0] as DeviceType;
}

export function isHost(type: string): boolean {
  return type === "cpu" || type === "cuda_host" || type === "rocm_host";
}
