// The names of DLPack's dtypes and devices. The generator reads them too, so this needs no addon.

/** Each scalar dtype's `DLDataTypeCode` and bits. */
const SCALARS = {
  bool: [6, 8],
  handle: [3, 64],
  int1: [0, 1],
  int2: [0, 2],
  int4: [0, 4],
  int8: [0, 8],
  int16: [0, 16],
  int32: [0, 32],
  int64: [0, 64],
  uint1: [1, 1],
  uint2: [1, 2],
  uint4: [1, 4],
  uint8: [1, 8],
  uint16: [1, 16],
  uint32: [1, 32],
  uint64: [1, 64],
  float16: [2, 16],
  float32: [2, 32],
  float64: [2, 64],
  bfloat16: [4, 16],
  complex32: [5, 32],
  complex64: [5, 64],
  complex128: [5, 128],
  float8_e3m4: [7, 8],
  float8_e4m3: [8, 8],
  float8_e4m3b11fnuz: [9, 8],
  float8_e4m3fn: [10, 8],
  float8_e4m3fnuz: [11, 8],
  float8_e5m2: [12, 8],
  float8_e5m2fnuz: [13, 8],
  float8_e8m0fnu: [14, 8],
  float6_e2m3fn: [15, 6],
  float6_e3m2fn: [16, 6],
  float4_e2m1fn: [17, 4],
  bcomplex32: [18, 32],
} as const;

/** Each device type's `DLDeviceType`. */
const DEVICES = {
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
  tpu: 19,
  tpu_host: 20,
  ascend: 21,
} as const;

export type ScalarDType = keyof typeof SCALARS;

// Unlike a bare `keyof`, this is shown by its name in hovers and errors.
/** A DLPack device type. `cuda_host` is pinned host memory. */
export type DeviceType = { [Name in keyof typeof DEVICES]: Name }[keyof typeof DEVICES];

/** A `DLDataType`'s fields. */
export type DTypeFields = [code: number, bits: number, lanes: number];

export const SCALAR_DTYPES: ReadonlyMap<string, DTypeFields> = new Map(
  Object.entries(SCALARS).map(([name, [code, bits]]) => [name, [code, bits, 1]]),
);

export const DEVICE_TYPES: ReadonlyMap<string, number> = new Map(Object.entries(DEVICES));

/** Reads the name of a standard dtype, such as `float32` or, with lanes, `float32x4`. */
export function parseDType(name: string): DTypeFields | undefined {
  const scalar = SCALAR_DTYPES.get(name);
  if (scalar) return scalar;
  const split = name.lastIndexOf("x");
  const element = SCALAR_DTYPES.get(name.slice(0, split));
  const lanes = parseInt(name.slice(split + 1));
  const isVector = lanes >= 2 && lanes < 10000 && name.slice(split) === `x${lanes}`;
  return element && isVector ? [element[0], element[1], lanes] : undefined;
}
