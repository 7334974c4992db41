import { inspect } from "node:util";
import { cuda, Tensor } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import fc from "fast-check";
import { expect, test } from "vitest";
import { floats, on, probe } from "./probe.js";

const matrix = () =>
  Tensor.from(
    Float32Array.from({ length: 12 }, (_, index) => index),
    [3, 4],
  );
const valuesOf = (tensor) => [...tensor.toTypedArray()];

test("a tensor shares its typed array, offset included", () => {
  const array = new Float32Array([100, 1, 2, 3]);
  const tensor = Tensor.from(array.subarray(1));
  array[1] = 10;
  expect([probe.sum(tensor), probe.sum(array.subarray(2))]).toEqual([15, 5]);
  tensor.toTypedArray()[2] = 7;
  expect(array[3]).toBe(7);
  expect([tensor.shape, tensor.strides, tensor.dtype, tensor.device]).toEqual([
    [3],
    [1],
    "float32",
    "cpu",
  ]);
});

test("a SharedArrayBuffer and a Buffer are memory like any other", () => {
  expect(probe.sum(new Float32Array(new SharedArrayBuffer(8)).fill(2))).toBe(4);
  expect(valuesOf(probe.echo(Tensor.from(Buffer.from([1, 2]))))).toEqual([1, 2]);
});

test.each([
  ["slice", (m) => m.slice(1, 1, 4, 2), [1, 3, 5, 7, 9, 11]],
  ["slice from the end", (m) => m.slice(0, -1), [8, 9, 10, 11]],
  ["select", (m) => m.select(1, 2), [2, 6, 10]],
  ["transpose", (m) => m.transpose().slice(0, 2), [2, 6, 10, 3, 7, 11]],
  ["reshape", (m) => m.reshape([2, 6]).select(0, 1), [6, 7, 8, 9, 10, 11]],
  ["reshape with -1", (m) => m.reshape([-1, 2, 3]).select(0, 1), [6, 7, 8, 9, 10, 11]],
  ["backwards", (m) => m.view({ shape: [3], strides: [-2], offset: 11 }), [11, 9, 7]],
  ["broadcast", (m) => m.view({ shape: [2, 2], strides: [0, 1], offset: 4 }), [4, 5, 4, 5]],
  ["0-D", (m) => m.select(0, 1).select(0, 1), [5]],
  ["empty", (m) => m.slice(0, 3), []],
])("a view (%s) is the same to C++ and to JavaScript", (_, view, expected) => {
  const tensor = view(matrix());
  expect(valuesOf(tensor)).toEqual(expected);
  expect(valuesOf(probe.echo(tensor))).toEqual(expected);
  expect(probe.sum(tensor)).toBe(expected.reduce((sum, value) => sum + value, 0));
});

test.each([
  { shape: [13] },
  { shape: [2], offset: 11 },
  { shape: [2], strides: [-1] },
  { shape: [2], offset: -1 },
  { shape: [3, 3], strides: [2 ** 52, -(2 ** 52)] },
  { shape: [2 ** 40, 2 ** 40] },
])("a view cannot leave its tensor: %j", (layout) => {
  expect(() => matrix().view(layout)).toThrow(/outside the memory|must fit/);
});

test.each([
  [(m) => m.slice(2), RangeError, "the axis must be at least -2 and below 2, got 2"],
  [(m) => m.slice(0, 0.5), RangeError, "Tensor.slice: parameter start must be an int64"],
  [(m) => m.slice(0, 0, 2, 0), RangeError, "a positive step, got 0"],
  [(m) => m.select(1, -5), RangeError, "the index must be at least -4 and below 4, got -5"],
  [(m) => m.select(0, "1"), TypeError, "Tensor.select: parameter index must be"],
  [
    (m) => m.select(0, 0).transpose(),
    RangeError,
    "the axis must be at least -1 and below 1, got -2",
  ],
  [(m) => m.reshape([5, 2]), RangeError, "[5, 2] does not hold 12 elements"],
  [(m) => m.reshape([5, -1]), RangeError, "[5, -1] does not hold 12 elements"],
  [(m) => m.reshape([-1, -1]), RangeError, "may have one extent of -1"],
  [(m) => m.slice(0, 3).reshape([0, -1]), RangeError, "is ambiguous"],
  [(m) => m.reshape([-3, -4]), RangeError, "cannot be negative, got [-3, -4]"],
  [(m) => m.transpose().reshape([12]), TypeError, "needs a contiguous tensor"],
  [(m) => m.view({ shape: [2], strides: [1, 1] }), TypeError, "one for each axis, got 2"],
  [(m) => m.copyFrom(m.transpose()), TypeError, "Cannot copy Tensor(shape=[4, 3]"],
  [(m) => m.copyFrom([1]), TypeError, "parameter source must be a Tensor"],
  [(m) => m.to("gpu"), TypeError, "parameter device must be a device"],
  [() => Tensor.zeros([4], "int4").slice(0, 1), RangeError, "must start on a whole byte"],
  [(m) => m.view({ shape: [2n ** 53n + 1n], strides: [0] }), RangeError, "must be below 2^53"],
  [() => Tensor.zeros([9], { code: 2, bits: 32, lanes: 0 }), TypeError, "must have bits and lanes"],
])("a wrong view or copy is rejected: %s", (make, Kind, message) => {
  expect(() => make(matrix())).toThrow(Kind);
  expect(() => make(matrix())).toThrow(message);
});

test("any layout is rejected, or holds the elements that its strides name", () => {
  const extremes = fc.constantFrom(2n ** 63n - 1n, -(2n ** 63n), 2n ** 62n, 2n ** 32n);
  const integer = fc.oneof({ weight: 8, arbitrary: fc.bigInt(-4n, 12n) }, extremes);
  const axes = fc.array(fc.tuple(fc.bigInt(0n, 3n), integer), { maxLength: 3 });
  const tries = { seed: 7, numRuns: 2000 };
  const property = fc.property(axes, integer, integer, integer, (axes, offset, start, step) => {
    const [shape, strides] = [0, 1].map((part) => axes.map((axis) => axis[part]));
    const walk = (places, [extent, stride]) =>
      places.flatMap((at) =>
        Array.from({ length: Number(extent) }, (_, i) => at + BigInt(i) * stride),
      );
    const places = axes.reduce(walk, [offset]);
    const make = () => matrix().view({ shape, strides, offset });
    if (places.some((at) => at < 0n || at >= 12n)) return void expect(make).toThrow("outside");
    expect(valuesOf(make())).toEqual(places.map(Number));
    if (axes.length !== 1 || step < 1n) return;
    const kept = places.slice(Number(start)).filter((_, index) => BigInt(index) % step === 0n);
    expect(valuesOf(make().slice(0, start, Infinity, step))).toEqual(kept.map(Number));
  });
  fc.assert(property, tries);
});

test("a byte offset from native code is honoured, and folded for the next kernel", () => {
  const tensor = probe.withOffset();
  expect([valuesOf(tensor), tensor.strides, probe.sum(tensor)]).toEqual([[1, 3, 5], [2], 9]);
});

test("a copy honours the strides of both sides", () => {
  const target = Tensor.zeros([4, 3], "float32");
  target
    .transpose()
    .slice(1, 0, 2)
    .copyFrom(matrix().slice(1, 1, 4, 2));
  expect(valuesOf(target)).toEqual([1, 5, 9, 3, 7, 11, 0, 0, 0, 0, 0, 0]);
  expect(() => target.copyFrom(matrix())).toThrow("Cannot copy Tensor(shape=[3, 4]");
});

test("a copy between overlapping views reads before it writes", () => {
  const square = Tensor.from(new Float32Array([1, 2, 3, 4]), [2, 2]);
  expect(valuesOf(square.copyFrom(square.transpose()))).toEqual([1, 3, 2, 4]);
});

test("a copy that ends inside a byte leaves the rest of that byte alone", () => {
  const bytes = Uint8Array.of(0x21, 0x43);
  const source = Tensor.from(Uint8Array.of(0xba, 0xdc), [3], "uint4");
  Tensor.from(bytes, [4], "uint4").slice(0, 0, 3).copyFrom(source);
  expect([...bytes]).toEqual([0xba, 0x4c]);
});

test("an empty view keeps a valid address", () => {
  const tensor = matrix();
  expect(tensor.view({ shape: [0], offset: 2 ** 50 }).data).toBe(tensor.data);
});

test("the callee can allocate, and what it returns outlives dispose as a typed array", () => {
  const tensor = probe.iota(4, "cpu");
  const values = tensor.toTypedArray();
  expect(tensor.data % 64n).toBe(0n);
  tensor.dispose();
  expect([...values]).toEqual([0, 1, 2, 3]);
  expect(probe.iota(0, "cpu").shape).toEqual([0]);
});

test.each([
  ["int8", Int8Array, 6],
  ["uint16", Uint16Array, 6],
  ["int64", BigInt64Array, 6],
  ["float64", Float64Array, 6],
  ["bool", Uint8Array, 6],
  ["bfloat16", Float32Array, 6],
  ["complex64", Float32Array, 12],
  ["float32x4", Float32Array, 24],
  ["float8_e5m2", Uint8Array, 6],
  ["float4_e2m1fn", Uint8Array, 3],
])("zeros of %s", (dtype, Kind, length) => {
  const tensor = Tensor.zeros([2, 3], dtype);
  expect(tensor.data % 64n).toBe(0n);
  const returned = probe.echo(tensor);
  expect([returned.dtype, returned.toTypedArray()]).toEqual([dtype, new Kind(length)]);
});

test.each(["float16", "bfloat16"])("every %s survives the way through float32", (dtype) => {
  const all = Uint16Array.from({ length: 0x10000 }, (_, bits) => bits);
  const wide = Tensor.from(all, undefined, dtype).toTypedArray();
  const back = new Uint16Array(Tensor.from(wide, undefined, dtype).toBytes().buffer);
  expect(all.filter((bits) => back[bits] !== bits && !Number.isNaN(wide[bits]))).toHaveLength(0);
});

test("narrowing rounds to the nearest, ties to even", () => {
  const narrowed = (dtype, ...values) =>
    valuesOf(Tensor.from(new Float32Array(values), undefined, dtype));
  expect(
    narrowed(
      "float16",
      2049,
      2051,
      65519,
      65520,
      2 ** -25,
      1.5 * 2 ** -24,
      1.01 * 2 ** -25,
      NaN,
      -0,
    ),
  ).toEqual([2048, 2052, 65504, Infinity, 0, 2 ** -23, 2 ** -24, NaN, -0]);
  expect(narrowed("bfloat16", 257, 259, -3.4e38, NaN)).toEqual([256, 260, -Infinity, NaN]);
});

test("making a tensor checks what it is given", () => {
  expect(() => Tensor.from("12")).toThrow("Tensor.from: parameter data must be a typed array");
  expect(() => Tensor.from(new Float32Array(6), [2, 2])).toThrow(
    "one for the 6 elements given, got [2, 2]",
  );
  expect(() => Tensor.from(new Float32Array(2), [2], "int32")).toThrow("to hold int32");
  expect(() => Tensor.from(new Uint8Array(9).subarray(1), [2], "float32")).toThrow("aligned");
  expect(() => Tensor.empty([-1], "float32")).toThrow(RangeError);
  expect(() => Tensor.empty([2 ** 50], "float32")).toThrow("Cannot allocate");
  expect(() =>
    Tensor.fromPointer({ data: 8n, shape: [2, 2], strides: [1], dtype: "int8", device: "cpu" }),
  ).toThrow("one for each axis");
});

test("a DLPack tensor is freed exactly once, also when it is rejected", () => {
  const before = probe.foreignFrees();
  expect(probe.sum({ __dlpack__: () => probe.foreign(1) })).toBe(9);
  expect(probe.foreignFrees() - before).toBe(1);
  expect(() => probe.sum({ __dlpack__: () => probe.foreign(2) })).toThrow("DLPack 1.x, not 2.x");
  expect(() => probe.slowSum({ __dlpack__: () => probe.foreign(1) }, "wrong")).toThrow(
    "milliseconds",
  );
  expect(probe.foreignFrees() - before).toBe(3);
});

test("a tensor goes out and in through DLPack, and __tvm_ffi_object__ leaves its tensor alive", () => {
  const tensor = floats(1, 2);
  expect(Tensor.from({ __dlpack__: () => tensor.__dlpack__() }).data).toBe(tensor.data);
  expect([probe.sum({ __tvm_ffi_object__: () => tensor }), probe.sum(tensor)]).toEqual([3, 3]);
  expect(() => probe.sum({ __tvm_ffi_object__: () => 5 })).toThrow("gives a Tensor");
});

test("a stated contract is checked before the call", () => {
  const echo = probe.echoAs(
    t.tensorOf({ dtypes: ["float32"], ranks: [2], contiguous: true }),
    t.tensor,
  );
  expect(echo(matrix()).shape).toEqual([3, 4]);
  const lying = Object.defineProperty(floats(1), "ndim", { value: 2 });
  for (const wrong of [matrix().transpose(), floats(1), new Int32Array(2), lying]) {
    expect(() => echo(wrong)).toThrow(
      "parameter value must be a contiguous float32 tensor of rank 2",
    );
  }
});

test("console.log shows shape, dtype, device and a few values", () => {
  expect(inspect(matrix().transpose())).toBe(
    "Tensor(shape=[4, 3], dtype=float32, device=cpu) [0, 4, 8, 1, 5, 9, 2, 6, …]",
  );
  expect(inspect(Tensor.zeros([6], "complex64"))).toMatch(/ 0, …]$/);
  expect(inspect(on("cpu"))).toBe("Tensor(shape=[4], dtype=float32, device=cpu)");
});

test.skipIf(cuda.isAvailable())("without a driver, device memory gives a clear error", () => {
  for (const use of [
    () => floats(1).to("cuda"),
    () => probe.iota(1, "cuda:0"),
    () => on("cuda:1").toTypedArray(),
  ]) {
    expect(use).toThrow(/needs an NVIDIA GPU, but .*CUDA driver/);
  }
});
