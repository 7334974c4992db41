// float16 and bfloat16, to and from float32. Rounding is to the nearest, ties to even.

function shiftRounded(value: number, places: number): number {
  const kept = value >>> places;
  const lost = value & ((1 << places) - 1);
  const half = 1 << (places - 1);
  return kept + (lost > half || (lost === half && kept & 1) ? 1 : 0);
}

function narrowToFloat16(bits: number): number {
  const sign = (bits >>> 16) & 0x8000;
  const magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7e00;
  const exponent = (magnitude >>> 23) - 127;
  if (exponent > 15) return sign | 0x7c00;
  // A carry out of the fraction raises the exponent, up to infinity, as it should.
  if (exponent >= -14) return sign | shiftRounded(magnitude - ((127 - 15) << 23), 13);
  if (exponent < -25) return sign;
  return sign | shiftRounded((magnitude & 0x7fffff) | 0x800000, -1 - exponent);
}

function widenFloat16(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (fraction | 0x400) * (1 << (exponent - 1)) : fraction) * 2 ** -24;
}

function narrowToBfloat16(bits: number): number {
  return (bits & 0x7fffffff) > 0x7f800000 ? (bits >>> 16) | 0x40 : shiftRounded(bits, 16);
}

export type HalfFormat = "float16" | "bfloat16";

export function narrow(values: Float32Array, format: HalfFormat): Uint16Array {
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const narrowOne = format === "float16" ? narrowToFloat16 : narrowToBfloat16;
  const halves = new Uint16Array(bits.length);
  for (let index = 0; index < bits.length; index++)
    halves[index] = narrowOne(bits[index] as number);
  return halves;
}

export function widen(halves: Uint16Array, format: HalfFormat): Float32Array {
  const values = new Float32Array(halves.length);
  const bits = new Uint32Array(values.buffer);
  for (let index = 0; index < halves.length; index++) {
    const half = halves[index] as number;
    if (format === "float16") values[index] = widenFloat16(half);
    else bits[index] = half << 16;
  }
  return values;
}
