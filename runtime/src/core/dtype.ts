// Dtypes by name and as the four bytes of a `DLDataType`. TVM-FFI's own conversions will not do:
// they lack complex numbers, guess at "float", and need a registry for custom types.
import { type DTypeFields, parseDType, SCALAR_DTYPES, type ScalarDType } from "./dlpack.js";
import { rejectValue } from "./errors.js";
import { isBelow, isObject } from "./guards.js";
import { memo } from "./memo.js";

/** A DLPack dtype by name. `float32x4` has four lanes. */
export type DType = ScalarDType | `${ScalarDType}x${number}` | "void";

export type DTypeLike =
  DType | { readonly code: number; readonly bits: number; readonly lanes?: number };

/** DLPack's codes. */
const enum DTypeCode {
  Float = 2,
  Handle = 3,
  Bfloat = 4,
  Complex = 5,
  Bcomplex = 18,
}

/** The families whose names take any width, as in `int3`, by code. */
const FAMILIES = ["int", "uint", "float", "handle", "bfloat", "complex"];

const pack = ([code, bits, lanes]: DTypeFields): number => code | (bits << 8) | (lanes << 16);
const VOID = pack([DTypeCode.Handle, 0, 0]);

/** By code and bits, packed with no lanes. */
export const SCALAR_NAMES: Record<number, string> = {};
for (const [name, fields] of SCALAR_DTYPES) SCALAR_NAMES[pack(fields) & 0xffff] = name;

function spell(packed: number): DType {
  if (packed === VOID) return "void";
  const [code, bits, lanes] = [packed & 0xff, (packed >> 8) & 0xff, packed >> 16];
  const scalar = SCALAR_NAMES[packed & 0xffff] ?? `${FAMILIES[code] ?? `custom[${code}]`}${bits}`;
  // TVM stores the lanes of a scalable vector as a negative number.
  const vector = lanes < 0 ? `xvscalex${-lanes}` : `x${lanes}`;
  return (lanes === 1 ? scalar : scalar + vector) as DType;
}

export const dtypeName = memo(spell);

/** The ways to read a scalar's name, odd widths and custom codes included. */
function scalarReadings(name: string): DTypeFields[] {
  const standard = SCALAR_DTYPES.get(name);
  const [custom = "", width] = name.slice("custom[".length).split("]");
  return [
    standard ?? [Number(custom), Number(width), 1],
    ...FAMILIES.map((family, code): DTypeFields => [code, Number(name.slice(family.length)), 1]),
  ];
}

/** Tries each reading of a name, and takes the one that is spelled that way. */
function parseUnusual(name: string): DTypeFields | undefined {
  const readings = scalarReadings(name);
  for (const [separator, sign] of [
    ["x", 1],
    ["xvscalex", -1],
  ] as const) {
    const split = name.lastIndexOf(separator);
    const lanes = sign * Number(name.slice(split + separator.length));
    for (const [code, bits] of scalarReadings(name.slice(0, split)))
      readings.push([code, bits, lanes]);
  }
  return readings.find((fields) => fields[1] && fields[2] && spell(pack(fields)) === name);
}

const packName = memo((name: string): number | undefined => {
  if (name === "void") return VOID;
  const fields = parseDType(name) ?? parseUnusual(name);
  return fields && pack(fields);
});

export function packDType(value: unknown): number {
  let packed: number | undefined;
  if (typeof value === "string") {
    packed = packName(value);
  } else if (isObject(value)) {
    const { code, bits, lanes = 1 } = value;
    if (isBelow(256, code) && isBelow(256, bits) && isBelow(0x10000, lanes))
      packed = pack([code, bits, lanes]);
  }
  return packed ?? rejectValue('a dtype such as "float32"', value);
}

/** The code of a complex number's two parts. */
const REAL_CODES = new Map<number, number>([
  [DTypeCode.Complex, DTypeCode.Float],
  [DTypeCode.Bcomplex, DTypeCode.Bfloat],
]);

/** What one element is made of: `count` numbers of dtype `part`, lanes and complex halves alike. */
export const partsOf = memo((dtype: DType): { part: DType; count: number } => {
  const packed = packDType(dtype);
  const [code, bits, lanes] = [packed & 0xff, (packed >> 8) & 0xff, packed >>> 16];
  const realCode = REAL_CODES.get(code);
  return realCode === undefined
    ? { part: dtypeName(pack([code, bits, 1])), count: lanes }
    : { part: dtypeName(pack([realCode, bits / 2, 1])), count: 2 * lanes };
});
