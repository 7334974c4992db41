import type { Device, DeviceLike } from "../core/device.js";
import { builtins } from "./builtins.js";

export interface DeviceInfo {
  device: Device<"cuda">;
  name: string;
  /** In bytes. */
  totalMemory: number;
  computeCapability: [major: number, minor: number];
  multiprocessors: number;
}

/** In bytes. */
export interface MemoryInfo {
  /** As the driver sees the device, other processes included. */
  free: number;
  total: number;
  /** What the pool has taken from the driver. */
  reserved: number;
  /** The part of that which tensors hold, or queued work still needs. */
  used: number;
}

function toRecord<T>(fields: Map<string, unknown>): T {
  return Object.fromEntries(fields) as T;
}

let available: boolean | undefined;

/** The machine's CUDA devices. */
export const cuda = {
  isAvailable: (): boolean => (available ??= builtins.listDevices().length > 0),

  /** Empty when there is no CUDA driver. */
  devices: (): DeviceInfo[] => builtins.listDevices().map(toRecord<DeviceInfo>),

  memoryInfo: (device: DeviceLike<"cuda"> = "cuda"): MemoryInfo =>
    toRecord(builtins.memoryInfo(device)),

  /** Gives the pool's unused memory back to the driver. Waits for work that holds disposed tensors. */
  trimMemory: (device: DeviceLike<"cuda"> = "cuda"): void => builtins.trimMemory(device),
};
