// What the addon says about a tensor.
import type { Device, DeviceType } from "../device.js";
import type { DType } from "../dtype.js";

export type TensorDescription = readonly [
  shape: readonly number[],
  strides: readonly number[],
  dtype: DType,
  device: Device,
  deviceType: DeviceType,
  data: bigint,
  isContiguous: boolean,
  size: number,
  byteSize: number,
];

/** The places in a `TensorDescription`. */
export const enum Its {
  Shape,
  Strides,
  DType,
  Device,
  DeviceType,
  Data,
  IsContiguous,
  Size,
  ByteSize,
}
