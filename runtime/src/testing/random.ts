import { createHash } from "node:crypto";
import { type DeviceLike, type DeviceType, type DType, Tensor } from "../index.js";

export interface RandomOptions<V extends DeviceType = DeviceType> {
  seed: number;
  /** Default: `"cpu"`. */
  device?: DeviceLike<V> | undefined;
  /** Default: -1 for floats, and 0 for integers. */
  min?: number | undefined;
  /** Integers stay below it. Default: 1 for floats, and 100 for integers if the dtype holds that. */
  max?: number | undefined;
}

/** The range of an integer dtype, without its end. */
function integerRange(dtype: DType): [min: number, end: number] | undefined {
  if (dtype === "bool") return [0, 2];
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(dtype) ?? [];
  if (!bits) return undefined;
  const count = 2 ** Number(bits);
  return unsigned ? [0, count] : [-count / 2, count / 2];
}

/** Uniform in [0, 1). SHAKE gives the same bytes on every machine and in every release. */
function fractions(seed: number, count: number): Float64Array {
  const bytes = createHash("shake128", { outputLength: 4 * count })
    .update(String(seed))
    .digest();
  return new Float64Array(count).map((_, index) => bytes.readUInt32LE(4 * index) / 2 ** 32);
}

/** Uniform values that depend on the seed and not on the device, rounded to the dtype. */
export function randomTensor<
  const S extends readonly number[],
  D extends DType,
  V extends DeviceType = "cpu",
>(shape: S, dtype: D, options: RandomOptions<V>): Tensor<NoInfer<D>, S["length"], NoInfer<V>>;
export function randomTensor(shape: number[], dtype: DType, options?: RandomOptions): Tensor {
  const range = integerRange(dtype);
  const [least, end] = range ?? [-Infinity, Infinity];
  const { seed = NaN, device = "cpu" } = options ?? {};
  const { min = range ? 0 : -1, max = range ? Math.min(100, end) : 1 } = options ?? {};
  if (!Number.isSafeInteger(seed))
    throw new TypeError("randomTensor: the seed must be a whole number, as in { seed: 1 }.");
  const isValid = range ? Number.isSafeInteger : Number.isFinite;
  if (!(isValid(min) && isValid(max) && least <= min && min < max && max <= end))
    throw new RangeError(`randomTensor: ${min} to ${max} is not a range of ${dtype}.`);

  const tensor = Tensor.empty(shape, dtype, device);
  const partBits = /^complex(\d+)$/.exec(dtype)?.[1];
  const values = fractions(seed, tensor.size * (partBits ? 2 : 1)).map((fraction) =>
    range ? min + Math.floor(fraction * (max - min)) : min + fraction * (max - min),
  );
  const exact = Tensor.from(values);
  const rounded = exact.astype(partBits ? (`float${Number(partBits) / 2}` as DType) : dtype);
  const source = Tensor.from(rounded.toBytes(), shape, dtype);
  tensor.copyFrom(source);
  for (const temporary of [exact, rounded, source]) temporary.dispose();
  return tensor;
}
