import { builtins } from "../builtins.js";
import { CUDA, type Device, type DeviceLike, packDevice } from "../device.js";
import { checking, refuseValue } from "../errors.js";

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

export function cudaOrdinal(label: string, device: unknown): number {
  return checking(label, "the device", () => {
    const packed = packDevice(device);
    return packed >> 16 === CUDA ? packed & 0xffff : refuseValue("a CUDA device", device);
  });
}

/** Empty when there is no CUDA driver. */
function devices(): DeviceInfo[] {
  return builtins.listDevices().map(([name, totalMemory, major, minor, multiprocessors], id) => ({
    device: `cuda:${id}`,
    name,
    totalMemory,
    computeCapability: [major, minor],
    multiprocessors,
  }));
}

let available: boolean | undefined;

export function isAvailable(): boolean {
  return (available ??= devices().length > 0);
}

function memoryInfo(device: DeviceLike<"cuda"> = "cuda"): MemoryInfo {
  const [free, total, reserved, used] = builtins.memoryInfo(cudaOrdinal("cuda.memoryInfo", device));
  return { free, total, reserved, used };
}

/** Gives the pool's unused memory back to the driver. Waits for work that holds disposed tensors. */
function trimMemory(device: DeviceLike<"cuda"> = "cuda"): void {
  builtins.trimMemory(cudaOrdinal("cuda.trimMemory", device));
}

/** The machine's CUDA devices. */
export const cuda = { isAvailable, devices, memoryInfo, trimMemory };
