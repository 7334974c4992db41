import { inspect } from "node:util";
import type { DType } from "../index.js";
import { type Elements, elementsOf, isComplex } from "./elements.js";

/** An element passes when `|actual - expected| <= atol + rtol * |expected|`. */
export interface Tolerance {
  rtol?: number | undefined;
  atol?: number | undefined;
}

type Pair = readonly [rtol: number, atol: number];

/** PyTorch's, so that a test carries over. Other dtypes must match exactly. */
const DEFAULTS: Partial<Record<DType, Pair>> = {
  float16: [1e-3, 1e-5],
  complex32: [1e-3, 1e-5],
  bfloat16: [1.6e-2, 1e-5],
  float32: [1.3e-6, 1e-5],
  complex64: [1.3e-6, 1e-5],
  float64: [1e-7, 1e-7],
  complex128: [1e-7, 1e-7],
};

/** Plain numbers are integers until one of them shows otherwise. */
function precisionOf({ dtype, values }: Elements): DType {
  const isWhole = (value: unknown): boolean => typeof value === "bigint" || Number.isInteger(value);
  return dtype ?? (Array.from(values).every(isWhole) ? "int64" : "float64");
}

function toleranceFor(actual: Elements, expected: Elements, given: Tolerance): Pair {
  const isObject = typeof given === "object" && given !== null;
  if (!isObject || Object.keys(given).some((key) => key !== "rtol" && key !== "atol"))
    throw new TypeError(`The tolerance must be { rtol, atol }, got ${inspect(given)}.`);
  const dtypes = [actual, expected].map(precisionOf);
  // An integer result must be exact, whatever its reference was computed in.
  const pairs =
    actual.dtype && !DEFAULTS[actual.dtype] ? [] : dtypes.map((dtype) => DEFAULTS[dtype]);
  const loosest = (at: 0 | 1): number => Math.max(0, ...pairs.map((pair) => pair?.[at] ?? 0));
  const { rtol = loosest(0), atol = loosest(1) } = given;
  if (![rtol, atol].every((value) => Number.isFinite(value) && value >= 0))
    throw new RangeError(`rtol and atol must be finite and not negative, got ${rtol} and ${atol}.`);
  return [rtol, atol];
}

/** Exact for 64-bit integers. NaN and the infinities are no distance from themselves alone. */
function distance(a: number | bigint = 0, b: number | bigint = 0): number {
  if (typeof a !== typeof b || typeof a === "bigint") {
    const areWhole = Number.isInteger(Number(a)) && Number.isInteger(Number(b));
    if (areWhole) return Math.abs(Number(BigInt(a) - BigInt(b)));
  }
  if (Object.is(a, b)) return 0;
  const difference = Math.abs(Number(a) - Number(b));
  return Number.isNaN(difference) ? Infinity : difference;
}

function indexOf(flat: number, shape: readonly number[]): number[] {
  const index: number[] = [];
  for (const extent of shape.toReversed()) {
    index.unshift(flat % extent);
    flat = Math.floor(flat / extent);
  }
  return index;
}

function formatElement({ values, dtype }: Elements, at: number): string {
  // Nine digits tell any two float32 values apart, and the rest is noise.
  const isDouble = !dtype || dtype === "float64" || dtype === "complex128";
  const format = (value: number | bigint | undefined): string =>
    typeof value === "number" && value % 1 && !isDouble
      ? String(Number(value.toPrecision(9)))
      : String(value);
  return isComplex(dtype)
    ? `(${format(values[2 * at])}, ${format(values[2 * at + 1])})`
    : format(values[at]);
}

function layoutDifference(actual: Elements, expected: Elements): string | undefined {
  if (isComplex(actual.dtype) !== isComplex(expected.dtype))
    return `The ${isComplex(actual.dtype) ? "actual" : "expected"} values alone are complex.`;
  const [ours, theirs] = [actual.shape.join(", "), expected.shape.join(", ")];
  const fitsFlat = expected.isFlat || actual.isFlat;
  if (ours === theirs || (fitsFlat && actual.values.length === expected.values.length))
    return undefined;
  return `The shapes differ: got [${ours}], expected [${theirs}].`;
}

/** Says how the values differ, unless they are close. */
export function findDifference(
  got: unknown,
  wanted: unknown,
  given: Tolerance,
): string | undefined {
  const [actual, expected] = [elementsOf("actual", got), elementsOf("expected", wanted)];
  const [rtol, atol] = toleranceFor(actual, expected, given);
  const layout = layoutDifference(actual, expected);
  if (layout) return layout;

  const parts = isComplex(actual.dtype) ? 2 : 1;
  const count = actual.values.length / parts;
  let failures = 0;
  let worst = { at: 0, difference: 0, allowed: 0, excess: -1 };
  for (let at = 0; at < count; at++) {
    const [first, second] = [parts * at, parts * at + 1];
    let difference = distance(actual.values[first], expected.values[first]);
    let magnitude = Math.abs(Number(expected.values[first]));
    if (parts === 2) {
      difference = Math.hypot(difference, distance(actual.values[second], expected.values[second]));
      magnitude = Math.hypot(magnitude, Number(expected.values[second]));
    }
    const allowed = Number.isFinite(magnitude) ? atol + rtol * magnitude : 0;
    if (difference <= allowed) continue;
    failures++;
    const excess = difference - allowed;
    if (excess > worst.excess) worst = { at, difference, allowed, excess };
  }
  if (failures === 0) return undefined;

  const short = (value: number): number => Number(value.toPrecision(3));
  const index = indexOf(worst.at, actual.isFlat ? expected.shape : actual.shape);
  return (
    `${failures} of ${count} elements differ (${short((100 * failures) / count)}%), ` +
    `with rtol ${rtol} and atol ${atol}.\n` +
    `The worst is at [${index.join(", ")}]: got ${formatElement(actual, worst.at)}, ` +
    `expected ${formatElement(expected, worst.at)} ` +
    `(off by ${short(worst.difference)}, where ${short(worst.allowed)} is allowed).`
  );
}
