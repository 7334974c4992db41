// Random inputs, and comparing results with a float64 reference.
import { Tensor } from "@ffi-gen/runtime";
import { expect } from "vitest";

/** The relative error allowed: a few roundings for float32, and one for the narrow types. */
const TOLERANCE = { float32: 2e-5, float16: 1e-3, bfloat16: 8e-3 };
export const FLOAT_TYPES = ["float32", "float16", "bfloat16"] as const;

let state = 1;

/** In [0, 1), and the same in every run. */
export function random() {
  state = (state * 48271) % 0x7fffffff;
  return state / 0x7fffffff;
}

/** A tensor of values in [-2, 2), and those values as its dtype has rounded them. */
export function randomTensor(shape, dtype, device) {
  const length = shape.reduce((product, extent) => product * extent, 1);
  const drawn = Float32Array.from({ length }, () => 4 * random() - 2);
  using host = Tensor.from(drawn, shape, dtype);
  return { tensor: host.to(device), values: Float64Array.from(host.toTypedArray()) };
}

export function expectClose(tensor, expected) {
  const actual = tensor.toTypedArray();
  expect(actual.length).toBe(expected.length);
  const fits = (value, i) =>
    Math.abs(value - expected[i]) <= TOLERANCE[tensor.dtype] * (Math.abs(expected[i]) + 0.1);
  const wrong = actual.findIndex((value, i) => !fits(value, i));
  expect(wrong, `got ${actual[wrong]} where ${expected[wrong]} is right`).toBe(-1);
}
