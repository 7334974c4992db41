// The samples' inputs and tolerances.
import { randomTensor } from "@ffi-gen/runtime/testing";

export const FLOAT_TYPES = ["float32", "float16", "bfloat16"] as const;

/** Against float64: a few roundings for float32, and one for the narrow types. */
export const TOLERANCE = {
  float32: { rtol: 2e-5, atol: 2e-6 },
  float16: { rtol: 1e-3, atol: 1e-4 },
  bfloat16: { rtol: 8e-3, atol: 8e-4 },
};

let seed = 0;

/** The next seeded tensor, and its values before any kernel writes to it. */
export function input(shape, dtype, device) {
  const tensor = randomTensor(shape, dtype, { seed: seed++, device, min: -2, max: 2 });
  return { tensor, values: Float64Array.from(tensor.toTypedArray()) };
}
