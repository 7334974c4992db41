// Shapes and strides, and the views that can be made of them.
import { type DType, elementBits } from "../dtype.js";
import { describeValue, refuse, refuseValue } from "../errors.js";

/** Strides and the offset count elements. */
export interface Layout {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset?: number;
}

/** Copies a shape, so that it cannot change between a check and its use. */
export function checkedShape(shape: unknown): number[] {
  if (!Array.isArray(shape)) refuseValue("an array of extents", shape);
  return Array.from(shape, (extent: unknown) => {
    const value = typeof extent === "bigint" ? Number(extent) : extent;
    if (Number.isSafeInteger(value) && (value as number) >= 0) return value as number;
    refuse(
      "whole numbers from 0 up",
      describeValue(extent),
      typeof value === "number" ? RangeError : TypeError,
    );
  });
}

export function checkedStrides(strides: unknown, rank: number): number[] | undefined {
  if (strides === undefined) return undefined;
  const copy = Array.isArray(strides) ? [...(strides as number[])] : undefined;
  return copy?.length === rank
    ? copy
    : refuseValue(`an array of ${rank}, one for each axis`, strides);
}

export function countOf(shape: readonly number[]): number {
  return shape.includes(0) ? 0 : shape.reduce((count, extent) => count * extent, 1);
}

export function byteSizeOf(shape: readonly number[], dtype: DType): number {
  return Math.ceil((countOf(shape) * elementBits(dtype)) / 8);
}

export function isPacked({ shape, strides }: Layout): boolean {
  return (
    countOf(shape) === 0 ||
    shape.every((extent, axis) => extent === 1 || strides[axis] === countOf(shape.slice(axis + 1)))
  );
}

/** A negative index counts from the end. */
function within(name: string, index: number, extent: number): number {
  if (Number.isInteger(index) && index >= -extent && index < extent)
    return index < 0 ? index + extent : index;
  throw new RangeError(`Tensor: ${name} must be below ${extent}, got ${describeValue(index)}`);
}

export function sliced(
  { shape, strides }: Layout,
  axis: number,
  start: number,
  end: number,
  step: number,
): Layout {
  const at = within("the axis", axis, shape.length);
  const [extent, stride] = [shape[at] as number, strides[at] as number];
  if (
    !Number.isInteger(start) ||
    !(Number.isInteger(end) || end === Infinity) ||
    !Number.isInteger(step) ||
    step < 1
  ) {
    throw new RangeError(
      `Tensor.slice takes whole numbers and a positive step, got ${start}, ${end}, ${step}`,
    );
  }
  const clamp = (index: number): number =>
    Math.max(0, Math.min(index < 0 ? index + extent : index, extent));
  const count = Math.max(0, Math.ceil((clamp(end) - clamp(start)) / step));
  return {
    shape: shape.with(at, count),
    strides: strides.with(at, stride * step),
    offset: count ? clamp(start) * stride : 0,
  };
}

export function selected({ shape, strides }: Layout, axis: number, index: number): Layout {
  const at = within("the axis", axis, shape.length);
  const offset = within("the index", index, shape[at] as number) * (strides[at] as number);
  return { shape: shape.toSpliced(at, 1), strides: strides.toSpliced(at, 1), offset };
}

export function transposed({ shape, strides }: Layout, first: number, second: number): Layout {
  const [a, b] = [
    within("the axis", first, shape.length),
    within("the axis", second, shape.length),
  ];
  const swap = (values: readonly number[]): number[] =>
    values.with(a, values[b] as number).with(b, values[a] as number);
  return { shape: swap(shape), strides: swap(strides) };
}

/** The smallest corner that holds the first `count` elements. */
export function leading({ shape, strides }: Layout, count: number): Layout {
  const extents = shape.map((extent, axis) =>
    Math.min(extent, Math.ceil(count / Math.max(1, countOf(shape.slice(axis + 1))))),
  );
  return { shape: extents, strides };
}
