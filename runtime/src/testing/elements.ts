// Reads whatever a test compares into one form.
import { type DType, Tensor, type TensorLike } from "../index.js";

type Nested = number | bigint | boolean | readonly Nested[];

/** A tensor on any device, a typed array, a number, or nested arrays of numbers. */
export type Comparable = TensorLike | Nested;

export interface Elements {
  shape: readonly number[];
  /** A typed array or a flat array has no shape of its own, and fits any of its length. */
  isFlat: boolean;
  /** Absent for plain numbers. */
  dtype?: DType;
  /** In row-major order. A complex number is two values. */
  values: ArrayLike<number | bigint>;
}

export function isComplex(dtype: DType | undefined): boolean {
  return dtype?.startsWith("complex") ?? false;
}

function isScalar(value: unknown): value is number | bigint | boolean {
  return ["number", "bigint", "boolean"].includes(typeof value);
}

function plainElements(role: string, nested: unknown): Elements {
  const shape: number[] = [];
  for (let first = nested; Array.isArray(first); first = first[0]) shape.push(first.length);
  const values: (number | bigint)[] = [];
  const visit = (value: unknown, axis: number): void => {
    if (Array.isArray(value) && value.length === shape[axis]) {
      for (const inner of value) visit(inner, axis + 1);
    } else if (isScalar(value) && axis === shape.length) {
      values.push(typeof value === "boolean" ? Number(value) : value);
    } else {
      throw new TypeError(`The ${role} arrays must hold numbers, in rows of equal length.`);
    }
  };
  visit(nested, 0);
  return { shape, isFlat: shape.length === 1, values };
}

/** JavaScript has no array for these, so `toTypedArray` would give their raw bytes. */
function widerDType(dtype: DType): DType | undefined {
  if (/^float[468]_/.test(dtype)) return "float32";
  return /^u?int[124]$/.test(dtype) ? "int8" : undefined;
}

export function elementsOf(role: "actual" | "expected", value: unknown): Elements {
  if (Array.isArray(value) || isScalar(value)) return plainElements(role, value);
  if (typeof value !== "object" || value === null)
    throw new TypeError(`The ${role} value must be a tensor or numbers, got ${String(value)}.`);
  const tensor = Tensor.from(value as Tensor);
  let wider: Tensor | undefined;
  try {
    const { shape, dtype } = tensor;
    const widerType = widerDType(dtype);
    wider = widerType && tensor.astype(widerType);
    const values = (wider ?? tensor).toTypedArray().slice();
    // The lanes of a vector dtype are one more axis.
    const [, scalar = dtype, lanes] = /^(.*)(?<!comple)x(\d+)$/.exec(dtype) ?? [];
    return {
      shape: lanes ? [...shape, Number(lanes)] : shape,
      isFlat: ArrayBuffer.isView(value),
      dtype: scalar as DType,
      values,
    };
  } finally {
    wider?.dispose();
    tensor.dispose();
  }
}
