import { liveNativeObjects, Tensor } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import fc from "fast-check";
import { beforeEach, expect, test } from "vitest";
import { floats, liveAfterCollecting, probe } from "./probe.js";

const detach = (array) => structuredClone(array.buffer, { transfer: [array.buffer] });

let baseline;
beforeEach(async () => {
  baseline = await liveAfterCollecting();
});

test("dispose releases at once, and twice is harmless", () => {
  const counter = new probe.Counter(1);
  expect([probe.countersAlive(), liveNativeObjects()]).toEqual([1, baseline + 1]);
  counter.dispose();
  counter.dispose();
  expect([probe.countersAlive(), liveNativeObjects()]).toEqual([0, baseline]);
  expect(() => counter.count).toThrow("disposed");
});

test("the collector releases what is not disposed of", async () => {
  (() => {
    for (let index = 0; index < 1000; index++)
      probe.echo([new probe.Counter(index), floats(1), () => 1]);
  })();
  expect(probe.countersAlive()).toBe(1000);
  expect([await liveAfterCollecting(), probe.countersAlive()]).toEqual([baseline, 0]);
});

test("handles can be disposed of in any order, before and after the collector knows them", async () => {
  const counters = Array.from({ length: 600 }, (_, index) => new probe.Counter(index));
  for (const counter of counters.filter((_, index) => index % 3 === 0)) counter.dispose();
  await liveAfterCollecting();
  expect([probe.countersAlive(), counters[599].count]).toEqual([400, 599n]);
  for (const counter of counters) counter.dispose();
  expect([probe.countersAlive(), liveNativeObjects()]).toEqual([0, baseline]);
});

test("using keeps a synchronous loop flat", () => {
  for (let round = 0; round < 1000; round++) {
    using made = Tensor.zeros([64], "float32");
    using returned = probe.iota(64, "cpu");
    made.copyFrom(returned).toTypedArray();
    returned.toTypedArray();
  }
  expect(liveNativeObjects()).toBe(baseline);
});

test("an object that is disposed of during a call lasts until the call returns", () => {
  const counter = new probe.Counter(7);
  const count = counter.after(() => {
    counter.dispose();
    expect(probe.countersAlive()).toBe(1);
    // Others are not held back by that.
    new probe.Counter(0).dispose();
    expect(probe.countersAlive()).toBe(1);
  });
  expect([count, probe.countersAlive()]).toEqual([7n, 0]);
});

test("an asynchronous call keeps its arguments", async () => {
  const tensor = probe.iota(100_000, "cpu");
  const sum = probe.slowSum.async(tensor, 20);
  tensor.dispose();
  expect(await sum).toBe(4999950000);
  expect(await liveAfterCollecting()).toBe(baseline);
});

test.each([1, 500])(
  "a getter can dispose of an element %i places earlier, and re-enter",
  (distance) => {
    const counter = new probe.Counter(3);
    const elements = [counter, ...Array(distance).fill(0)];
    Object.defineProperty(elements, distance, {
      get() {
        counter.dispose();
        return probe.echo(Array(300).fill("re-entered")).length;
      },
    });
    const result = probe.echo(elements);
    expect([result[0].count, result[distance]]).toEqual([3n, 300n]);
    result[0].dispose();
    expect(probe.countersAlive()).toBe(0);
  },
);

test("a detached buffer is an error, while native code that holds its memory can still read it", async () => {
  const array = new Float32Array(1_000_000).fill(1);
  const tensor = Tensor.from(array);
  const view = tensor.slice(0, 1);
  probe.exchange(tensor);
  detach(array);
  for (const stale of [array, tensor, view]) expect(() => probe.sum(stale)).toThrow("detached");
  expect(() => tensor.toTypedArray()).toThrow("detached");
  tensor.dispose();
  view.dispose();
  await liveAfterCollecting();
  expect(probe.sum(probe.exchange(null))).toBe(1_000_000);
});

test("a buffer that is detached during a call stays readable for it", () => {
  const array = new Float32Array(1_000_000).fill(1);
  const sum = probe.sumAfter(array, () => {
    detach(array);
    globalThis.gc();
  });
  expect(sum).toBe(1_000_000);
});

test("memory that can shrink is rejected, and grown WebAssembly memory counts as detached", () => {
  expect(() => probe.sum(new Float32Array(new ArrayBuffer(8, { maxByteLength: 16 })))).toThrow(
    "resizable",
  );
  const memory = new WebAssembly.Memory({ initial: 1 });
  const tensor = Tensor.from(new Float32Array(memory.buffer));
  memory.grow(1);
  expect(() => probe.sum(tensor)).toThrow("detached");
});

test("a typed array cannot lie about its extent", () => {
  const array = Object.defineProperties(new Float32Array([1, 2]), {
    length: { value: 1e9 },
    byteLength: { value: 4e9 },
  });
  expect(probe.sum(array)).toBe(3);
  expect(() => Tensor.from(array, [1e9])).toThrow(RangeError);
});

test("cyclic, deep, vast and forged values are errors that leak nothing", () => {
  const cyclic = ["a string that is an object"];
  cyclic.push(new Map([[1, cyclic]]));
  const deep = Array.from({ length: 100_000 }).reduce((inner) => [inner], []);
  const lying = new Proxy([], { get: (_, key) => (key === "length" ? -1 : 0) });
  for (const value of [cyclic, deep, new Array(2 ** 31), lying])
    expect(() => probe.echo(value)).toThrow(RangeError);
  expect(() => probe.echo(...Array(70_000).fill(0))).toThrow(RangeError);
  using tensor = floats(1);
  for (const forged of [
    Object.create(Tensor.prototype),
    Object.create(tensor),
    new Proxy(tensor, {}),
  ]) {
    expect(() => probe.sum(forged)).toThrow(TypeError);
  }
  expect(() => Reflect.construct(Tensor, [{ tag: 70, low: 8, high: 0 }])).toThrow(TypeError);
  expect(() => probe.Counter.prototype.after.call(tensor, () => {})).toThrow(
    "parameter this must be an instance of probe.Counter",
  );
  tensor.dispose();
  expect(liveNativeObjects()).toBe(baseline);
});

test("any value given to any type is passed or rejected with a TypeError or RangeError", async () => {
  const simple = Object.values(t).filter(
    (type) => typeof type === "object" && type !== t.packed && type !== t.pointer,
  );
  expect(simple).toEqual(expect.arrayContaining([t.int8, t.string, t.tensor, t.any]));
  const types = [
    ...simple,
    t.object("probe.Counter"),
    t.nullable("ffi.Object"),
    t.array(t.optional(t.tensor)),
    t.dict(t.string, t.any),
    t.tuple(t.int8, t.bytes),
  ];
  const calls = types.map((type) => probe.streamsAs({ value: type }));
  const anything = fc.anything({
    withBigInt: true,
    withBoxedValues: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withTypedArray: true,
    withSparseArray: true,
    withNullPrototype: true,
  });
  const outcomes = new Set();
  fc.assert(
    fc.property(anything, (value) => {
      for (const call of calls) {
        try {
          outcomes.add(call(value).constructor);
        } catch (error) {
          outcomes.add(error.constructor);
        }
      }
    }),
    { seed: 20260103, numRuns: 300 },
  );
  expect(outcomes).toEqual(new Set([Array, TypeError, RangeError]));
  expect(await liveAfterCollecting()).toBe(baseline);
});
