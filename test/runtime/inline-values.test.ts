// Values that a specialised call builds natively must cross as they do on the general path, which
// asynchronous calls always take.
import { liveNativeObjects } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";
import { floats, liveAfterCollecting, on, probe } from "./probe.js";
import { server } from "./server.js";

const echoing = (parameters) => server.bind("arguments", parameters, t.any);
const detach = (array) => structuredClone(array.buffer, { transfer: [array.buffer] });
const range = (length) => Array.from({ length }, (_, index) => index - 3);
const valuesOf = (tensor) => [...tensor.toTypedArray()];

test("arrays, shapes, tuples and names cross as on the general path, also in a callback", async () => {
  const call = echoing({
    integers: t.array(t.int64),
    pair: t.optional(t.tuple(t.string, t.tuple(t.shape, t.withDefault(t.float64, -0)))),
    reals: t.array(t.float64),
    dtype: t.dtype,
    device: t.device,
  });
  for (const length of [0, 1, 5, 512, 513]) {
    for (const args of [
      [range(length), ["a longer string", [range(length), 1.5]], [0.5, -0, NaN], "int8", "cuda:1"],
      [[2 ** 31 - 1, -(2 ** 31)], null, range(length), "float32x4", { type: "cpu" }],
      [[1, 2 ** 40, 3n], ["a", [[], undefined]], [], { code: 0, bits: 8 }, "cpu"],
    ]) {
      const wanted = await call.async(...args);
      expect(call(...args)).toEqual(wanted);
      probe.apply(() => void expect(call(...args)).toEqual(wanted));
    }
  }
  expect(() => call([1.5], null, [], "int8", "cpu")).toThrow("integers[0] must be an int64");
  expect(() => call([], ["a"], [], "int8", "cpu")).toThrow("pair must be an array of 2");
  expect(() => call([], null, [], "int9x", "cpu")).toThrow("dtype must be a dtype");
});

test("an element's getter can make calls, dispose of an earlier argument or throw", () => {
  const call = echoing({ tensor: t.tensor, integers: t.shape, last: t.tuple(t.int32) });
  const withGetter = (get) => Object.defineProperty([1, 2], 1, { get });
  const tensor = floats(7);
  const [kept, ...rest] = call(
    tensor,
    withGetter(() => (tensor.dispose(), call(floats(8), [5, 6], [9])[1].length)),
    new Proxy([0], { get: (_, key) => (key === "length" ? 1 : probe.int32(4)) }),
  );
  expect([valuesOf(kept), ...rest]).toEqual([[7], [1, 2], [4n]]);
  const fail = () => probe.raise("KeyError", "in a getter");
  expect(() => call(kept, withGetter(fail), [0])).toThrow("in a getter");
  expect(call(kept, [3], [0])[1]).toEqual([3]);
});

test("a tuple's tensors choose the stream, and may be typed arrays", () => {
  const call = echoing({ tensors: t.tuple(t.tensor, t.optional(t.tensor), t.tensor) });
  const [[first, second, third]] = call([Int16Array.of(1, 2), null, on("cuda:1")]);
  expect([first.dtype, valuesOf(first), second, third.device]).toEqual([
    "int16",
    [1, 2],
    null,
    "cuda:1",
  ]);
});

test("a tuple that the callee kept holds its elements, even one disposed of in mid-call", async () => {
  const before = await liveAfterCollecting();
  const tuple = t.tuple(t.tensor, t.tuple(t.tensor, t.array(t.int32)));
  const call = echoing({ tuple, later: t.shape });
  for (const disposesInCall of [false, true]) {
    const [outer, inner] = [floats(1, 2), floats(3)];
    const dispose = () => (outer.dispose(), inner.dispose(), 0);
    const later = Object.defineProperty([0], 0, { get: () => (disposesInCall ? dispose() : 0) });
    const [[first, [second, numbers]]] = call([outer, [inner, [4, 5]]], later);
    dispose();
    floats(8, 9).dispose();
    expect([valuesOf(first), valuesOf(second), numbers]).toEqual([[1, 2], [3], [4n, 5n]]);
    first.dispose();
    second.dispose();
  }
  expect(await liveAfterCollecting()).toBe(before);
});

test("a typed array's tensor that the callee kept is not reused, and outlives the buffer", async () => {
  const echo = probe.echoAs(t.tensor);
  const before = await liveAfterCollecting();
  const array = new Float32Array(1_000_000).fill(1);
  expect([probe.sum(array), liveNativeObjects()]).toEqual([1_000_000, before]);
  using kept = echo(array);
  expect(probe.sum(Float32Array.of(2, 3))).toBe(5);
  detach(array);
  await liveAfterCollecting();
  expect(probe.sum(kept)).toBe(1_000_000);
  expect(() => probe.sum(array)).toThrow("detached");
});

test("a result that points into a typed array's tensor is copied before that is released", async () => {
  const before = await liveAfterCollecting();
  const view = server.bind("view", { tensor: t.tensor }, t.tensor);
  {
    using copy = view(Float32Array.of(1, 2));
    expect(probe.sum(copy)).toBe(3);
  }
  expect(liveNativeObjects()).toBe(before);
});

test("stated contracts hold for typed arrays", () => {
  const contract = { stated: true, dtypes: ["float32"], extents: [{ axis: 0, size: "n" }] };
  const contracts = { x: contract, y: contract };
  const call = server.bind("arguments", { x: t.tensor, y: t.tensor }, t.any, { contracts });
  expect(call(new Float32Array(2), new Float32Array(2))).toHaveLength(2);
  expect(() => call(new Float32Array(2), new Float32Array(3))).toThrow("has extent 2");
  const old = probe.echoAs(t.tensorOf({ dtypes: ["float32"] }));
  expect(() => old(new Int32Array(2))).toThrow("must be a float32 tensor");
});
