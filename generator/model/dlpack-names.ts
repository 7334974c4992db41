/** A `DLDataType`'s fields. */
export type DTypeFields = [code: number, bits: number, lanes: number];

const sized = (name: string, code: number, widths: number[]): [string, DTypeFields][] =>
  widths.map((bits) => [`${name}${bits}`, [code, bits, 1]]);

const consecutive = (first: number, bits: number, formats: string[]): [string, DTypeFields][] =>
  formats.map((format, index) => [`float${bits}_${format}`, [first + index, bits, 1]]);

const FLOAT8_FORMATS = "e3m4 e4m3 e4m3b11fnuz e4m3fn e4m3fnuz e5m2 e5m2fnuz e8m0fnu".split(" ");

export const SCALAR_DTYPES = new Map<string, DTypeFields>([
  ["bool", [6, 8, 1]],
  ["handle", [3, 64, 1]],
  ...sized("int", 0, [1, 2, 4, 8, 16, 32, 64]),
  ...sized("uint", 1, [1, 2, 4, 8, 16, 32, 64]),
  ...sized("float", 2, [16, 32, 64]),
  ...sized("bfloat", 4, [16]),
  ...sized("complex", 5, [32, 64, 128]),
  ...consecutive(7, 8, FLOAT8_FORMATS),
  ...consecutive(15, 6, ["e2m3fn", "e3m2fn"]),
  ...consecutive(17, 4, ["e2m1fn"]),
]);

export const DEVICE_TYPES = new Map([
  ["cpu", 1],
  ["cuda", 2],
  ["cuda_host", 3],
  ["opencl", 4],
  ["vulkan", 7],
  ["metal", 8],
  ["vpi", 9],
  ["rocm", 10],
  ["rocm_host", 11],
  ["ext_dev", 12],
  ["cuda_managed", 13],
  ["oneapi", 14],
  ["webgpu", 15],
  ["hexagon", 16],
  ["maia", 17],
  ["trn", 18],
]);

/** Reads names such as `float32` and, with lanes, `float32x4`. */
export function parseDType(name: string): DTypeFields | undefined {
  const scalar = SCALAR_DTYPES.get(name);
  if (scalar) return scalar;
  const [, base = "", lanes] = /^(.+)x([2-9]|[1-9]\d{1,3})$/.exec(name) ?? [];
  const element = SCALAR_DTYPES.get(base);
  return element && [element[0], element[1], Number(lanes)];
}
