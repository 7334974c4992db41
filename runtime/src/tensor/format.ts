import type { TensorDescription } from "./description.js";
import type { TypedArray } from "./tensor-types.js";

export const PREVIEW_LENGTH = 8;

export function formatHeader({ shape, dtype, device }: TensorDescription): string {
  return `Tensor(shape=[${shape.join(", ")}], dtype=${dtype}, device=${device})`;
}

/** Shows the first values of a tensor that has `size` elements. */
export function formatPreview(values: TypedArray, size: number): string {
  const texts = [...values.subarray(0, PREVIEW_LENGTH)].map((value) =>
    String(typeof value === "number" && value % 1 ? Number(value.toPrecision(6)) : value),
  );
  return `[${texts.join(", ")}${Math.max(size, values.length) > PREVIEW_LENGTH ? ", …" : ""}]`;
}
