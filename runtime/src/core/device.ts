import { DEVICE_TYPES, type DeviceType } from "./dlpack.js";
import { rejectValue } from "./errors.js";
import { isBelow, isObject } from "./guards.js";
import { memo } from "./memo.js";

export type { DeviceType };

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
  TpuHost = 20,
}

const HOST_CODES = [DeviceCode.Cpu, DeviceCode.CudaHost, DeviceCode.RocmHost, DeviceCode.TpuHost];

/** By code. */
export const DEVICE_NAMES: Record<number, string> = {};
for (const [name, code] of DEVICE_TYPES) DEVICE_NAMES[code] = name;

const typeName = (code: number): string => DEVICE_NAMES[code] ?? `device${code}`;

export function deviceName(code: number, id: number): Device {
  const needsId = id !== 0 || !HOST_CODES.includes(code);
  return (needsId ? `${typeName(code)}:${id}` : typeName(code)) as Device;
}

const packName = memo((name: string): number | undefined => {
  const [type = "", index = "0", surplus] = name.split(":");
  const code = DEVICE_TYPES.get(type) ?? Number(type.slice("device".length));
  const id = Number(index);
  const inRange = isBelow(0x8000, code) && isBelow(0x10000, id);
  const fits = inRange && typeName(code) === type && `${id}` === index && surplus === undefined;
  return fits ? (code << 16) | id : undefined;
});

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

export function isHost(type: DeviceType): boolean {
  return HOST_CODES.includes(DEVICE_TYPES.get(type) ?? 0);
}

/** Whether it is off the host, and of a type that TVM-FFI's table of streams can index. */
export function hasStreams(packed: number): boolean {
  const code = packed >> 16;
  return code > 0 && code < 0x100 && !HOST_CODES.includes(code);
}

export function unpackDevice(packed: number): Device {
  return deviceName(packed >> 16, packed & 0xffff);
}
