import type { Device, DeviceType } from "../core/device.js";
import type { DType } from "../core/dtype.js";
import type { Handle } from "../core/handle.js";
import { builtins } from "./builtins.js";

/** What the addon says about a tensor. */
export interface TensorDescription {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly dtype: DType;
  readonly device: Device;
  readonly deviceType: DeviceType;
  readonly data: bigint;
  readonly isContiguous: boolean;
  readonly isReadOnly: boolean;
  readonly size: number;
  readonly byteSize: number;
}

export function readDescription(tensor: Handle): TensorDescription {
  const [shape, strides, dtype, device, data, isContiguous, isReadOnly, size, byteSize] = builtins
    .describe(tensor)
    .map((field) => Object.freeze(field));
  const [deviceType] = (device as Device).split(":");
  const layout = { shape, strides, dtype, isContiguous, size, byteSize };
  return { ...layout, device, deviceType, data, isReadOnly } as TensorDescription;
}
