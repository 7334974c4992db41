import { native } from "./addon.js";
import { rejectValue } from "./errors.js";
import { isBelow, isObject } from "./guards.js";
import { memo } from "./memo.js";

type ScalarDType =
  | `${"int" | "uint"}${1 | 2 | 4 | 8 | 16 | 32 | 64}`
  | `float${16 | 32 | 64}`
  | "bfloat16"
  | `complex${32 | 64 | 128}`
  | "bool"
  | "handle"
  | `float8_${"e3m4" | "e4m3" | "e4m3b11fnuz" | "e4m3fn" | "e4m3fnuz" | "e5m2" | "e5m2fnuz" | "e8m0fnu"}`
  | `float6_${"e2m3fn" | "e3m2fn"}`
  | "float4_e2m1fn";

/** A DLPack dtype by name. `float32x4` has four lanes. */
export type DType = ScalarDType | `${ScalarDType}x${number}` | "void";

export type DTypeLike =
  DType | { readonly code: number; readonly bits: number; readonly lanes?: number };

const packName = memo(native.packDType);

export const dtypeName = memo(native.dtypeName);

/** The four bytes of a `DLDataType`. */
export function packDType(value: unknown): number {
  let packed: number | undefined;
  if (typeof value === "string") {
    packed = packName(value);
  } else if (isObject(value)) {
    const { code, bits, lanes = 1 } = value;
    if (isBelow(256, code) && isBelow(256, bits) && isBelow(0x10000, lanes))
      packed = code | (bits << 8) | (lanes << 16);
  }
  return packed ?? rejectValue('a dtype such as "float32"', value);
}

/** The dtype of one lane. */
export function scalarOf(dtype: DType): DType {
  return dtypeName((packDType(dtype) & 0xffff) | (1 << 16));
}
