import { refuseValue } from "./errors.js";

const SIZED_CODES = { int: 0, uint: 1, float: 2, handle: 3, bfloat: 4, complex: 5 };

/** Names that fix the width too, as [code, bits]. */
const FIXED = {
  handle: [3, 64],
  bool: [6, 8],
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
} as const;

type ScalarDType =
  | `${"int" | "uint"}${1 | 2 | 4 | 8 | 16 | 32 | 64}`
  | `float${16 | 32 | 64}`
  | "bfloat16"
  | `complex${32 | 64 | 128}`
  | keyof typeof FIXED;

/** A DLPack dtype by name. `float32x4` has four lanes. */
export type DType = ScalarDType | `${ScalarDType}x${number}` | "void";

export type DTypeLike =
  DType | { readonly code: number; readonly bits: number; readonly lanes?: number };

const VOID = SIZED_CODES.handle;
const packedByName = new Map<string, number>([["void", VOID]]);

export function isBelow(limit: number, value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < limit;
}

function pack(code: unknown, bits: unknown, lanes: unknown): number | undefined {
  const fits = isBelow(256, code) && isBelow(256, bits) && isBelow(0x10000, lanes);
  return fits ? code | (bits << 8) | (lanes << 16) : undefined;
}

/** Guesses at the parts, and lets the way back to a name prove them. */
function parse(name: string): number | undefined {
  const starts = ([prefix]: [string, unknown]): boolean => name.startsWith(prefix);
  const [family = "", sizedCode = parseInt(name.slice("custom[".length))] =
    Object.entries(SIZED_CODES).find(starts) ?? [];
  const width = parseInt(name.slice(family.length || name.indexOf("]") + 1));
  const scalars = [
    [sizedCode, width],
    ...Object.entries(FIXED)
      .filter(starts)
      .map(([, its]) => its),
  ];
  const count = parseInt(name.slice(name.lastIndexOf("x") + 1));
  // TVM keeps the lanes of a scalable vector as a negative number.
  const guesses = scalars.flatMap(([code, bits]) =>
    [1, count || 1, 0x10000 - count].map((lanes) => pack(code, bits || NaN, lanes)),
  );
  return guesses.find((packed) => packed !== undefined && dtypeName(packed) === name);
}

/** The four bytes of a `DLDataType`. */
export function packDType(value: unknown): number {
  let packed: number | undefined;
  if (typeof value === "string") {
    packed = packedByName.get(value);
    if (packed === undefined && (packed = parse(value)) !== undefined)
      packedByName.set(value, packed);
  } else if (typeof value === "object" && value !== null) {
    const { code, bits, lanes = 1 } = value as Record<string, unknown>;
    packed = pack(code, bits, lanes);
  }
  return packed ?? refuseValue('a dtype such as "float32"', value);
}

export function dtypeName(packed: number): DType {
  if (packed === VOID) return "void";
  const [code, bits, lanes] = [packed & 0xff, (packed >> 8) & 0xff, packed >> 16];
  const fixed = Object.entries(FIXED).find(([, its]) => its[0] === code && its[1] === bits)?.[0];
  const family =
    Object.entries(SIZED_CODES).find(([, its]) => its === code)?.[0] ?? `custom[${code}]`;
  const suffix = lanes === 1 ? "" : lanes < 0 ? `xvscalex${-lanes}` : `x${lanes}`;
  return `${fixed ?? `${family}${bits}`}${suffix}` as DType;
}

export function elementBits(dtype: DType): number {
  const packed = packDType(dtype);
  return ((packed >> 8) & 0xff) * (packed >>> 16);
}

/** The dtype of one lane. */
export function scalarOf(dtype: DType): DType {
  return dtypeName((packDType(dtype) & 0xffff) | (1 << 16));
}
