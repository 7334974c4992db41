import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { List, Stream, Tensor } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import { describe, expect, test } from "vitest";
import { floats, on, probe } from "./probe.js";

const matrix = () => Tensor.from(Float32Array.of(1, 2, 3, 4), [2, 2]);

describe("typed arrays", () => {
  test.each([
    ["made here", () => Tensor.zeros([4], "float32")],
    ["made by the callee", () => probe.iota(4, "cpu")],
    ["handed back", () => probe.echo(Tensor.zeros([4], "float32"))],
    ["a view of a native one", () => probe.iota(8, "cpu").slice(0, 4)],
    ["imported", () => Tensor.from({ __dlpack__: () => floats(0, 0, 0, 0).__dlpack__() })],
  ])("are the memory of a tensor that is %s", (_, make) => {
    const tensor = make();
    tensor.toTypedArray().fill(1);
    tensor.asTypedArray()[3] = 5;
    expect([probe.sum(tensor), tensor.toArray()]).toEqual([8, [1, 1, 1, 5]]);
    tensor.toBytes().fill(0);
    expect(probe.sum(tensor)).toBe(0);
  });

  test.each([
    [() => matrix().transpose(), "is not contiguous"],
    [() => on("cuda:0"), "is not in host memory"],
    [() => matrix().readOnly(), "is read-only"],
    [() => Tensor.zeros([2], "bfloat16"), "has no typed array of its dtype"],
  ])("are never copies from asTypedArray: %s", (make, reason) => {
    expect(() => make().asTypedArray()).toThrow(reason);
  });

  test("of a borrowed view are written back, and stay readable after the callback", () => {
    let kept;
    const tensor = floats(1, 2);
    const sum = probe.lend(tensor, (view) => {
      expect(() => view.asTypedArray()).toThrow("this callback only");
      kept = view.toTypedArray();
      kept[0] = 10;
      const seen = probe.sum(view);
      kept[1] = 20;
      return seen;
    });
    expect([sum, [...kept], tensor.toArray()]).toEqual([12n, [10, 20], [10, 20]]);
  });

  test("over native memory do not pile up in a synchronous loop", () => {
    const program = `
      const { List, Stream, Tensor } = require("@ffi-gen/runtime");
      for (let round = 0; round < 256; round++) {
        const own = Tensor.zeros([2 ** 20], "float32");
        const imported = Tensor.from({ __dlpack__: () => own.__dlpack__() });
        imported.asTypedArray().fill(1);
        own.dispose();
        imported.dispose();
      }
      console.log(process.resourceUsage().maxRSS / 1024);`;
    const env = {
      ...process.env,
      ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ""}:quarantine_size_mb=1`,
    };
    const { stdout } = spawnSync(process.execPath, ["-e", program], { encoding: "utf8", env });
    // The tensors add up to 1024 MiB.
    expect(parseFloat(stdout)).toBeLessThan(700);
  });

  test.each([
    ["float32", new Uint8Array(8)],
    ["float32", new Int32Array(2)],
    ["float16", new Uint16Array(2)],
    ["int8", new Uint8Array(2)],
    ["float8_e5m2", new Uint8Array(2)],
  ])("are not reinterpreted by a copy into %s", async (dtype, array) => {
    const target = Tensor.zeros([2], dtype);
    expect(() => target.copyFrom(array)).toThrow(`into a tensor of ${dtype}`);
    await expect(target.copyFromAsync(array)).rejects.toThrow(TypeError);
  });

  test("of values are copied into halves, complex numbers and booleans", () => {
    const copied = (shape, dtype, array) => Tensor.zeros(shape, dtype).copyFrom(array).toArray();
    expect(copied([2], "bfloat16", Float32Array.of(1, 257))).toEqual([1, 256]);
    expect(copied([1], "bcomplex32", Float32Array.of(1, 2))).toEqual([[1, 2]]);
    expect(copied([2], "bool", Uint8Array.of(0, 1))).toEqual([false, true]);
  });
});

describe("a read-only view", () => {
  test("rejects writes, also through its own views and after a trip through native code", () => {
    const tensor = matrix();
    const view = tensor.readOnly();
    const exported = Tensor.from({ __dlpack__: () => view.__dlpack__() });
    for (const each of [
      view,
      view.reshape([2, 2]),
      Tensor.from(view),
      probe.echo(view),
      exported,
    ]) {
      expect([each.isReadOnly, each.data, probe.sum(each)]).toEqual([true, tensor.data, 10]);
      expect(() => each.copyFrom(matrix())).toThrow("read-only");
      each.toTypedArray().fill(0);
      each.toBytes().fill(0);
    }
    expect([tensor.isReadOnly, view.clone().isReadOnly, probe.sum(tensor)]).toEqual([
      false,
      false,
      10,
    ]);
  });
});

describe("astype", () => {
  const cast = (values, from, to) => Tensor.from(values, from).astype(to).toArray();

  test("converts a strided view", () => {
    expect(matrix().transpose().astype("int64").toArray()).toEqual([
      [1n, 3n],
      [2n, 4n],
    ]);
  });

  test("copies when the dtype is the same", () => {
    const tensor = matrix();
    expect(tensor.astype("float32").data).not.toBe(tensor.data);
  });

  test("drops fractions, and keeps 64-bit integers exact", () => {
    expect(cast([-128.9, -0.5, 127.9], "float64", "int8")).toEqual([-128, 0, 127]);
    expect(cast([2n ** 63n - 1n], "int64", "uint64")).toEqual([2n ** 63n - 1n]);
    expect(cast([-8, 7, 0], "int4", "float16")).toEqual([-8, 7, 0]);
    expect(cast([0, -0, 0.1, NaN], "float32", "bool")).toEqual([false, false, true, true]);
  });

  test("rounds once", () => {
    expect(cast([2049 + 2 ** -30], "float64", "float16")).toEqual([2050]);
    expect(cast([2n ** 60n + 2n ** 36n + 1n], "int64", "float32")).toEqual([2 ** 60 + 2 ** 37]);
  });

  test.each([
    [[0, 128], "int32", "int8"],
    [[0, -1], "int32", "uint64"],
    [[0, 2 ** 63], "float64", "int64"],
    [[0, NaN], "float32", "int32"],
    [[0, NaN], "float32", "float4_e2m1fn"],
  ])("rejects %j from %s as %s", (values, from, to) => {
    expect(() => cast(values, from, to)).toThrow(
      new RangeError(`Tensor.astype: ${to} cannot hold the value at [1]`),
    );
  });

  test("makes numbers complex, but drops no imaginary part or lane", () => {
    expect(cast([3], "int8", "complex64")).toEqual([[3, 0]]);
    expect(cast([[1, 2]], "complex128", "complex32")).toEqual([[1, 2]]);
    expect(() => cast([[1, 2]], "complex64", "float32")).toThrow("imaginary");
    expect(() => cast([[1, 2]], "float32x2", "complex64")).toThrow("lanes");
    expect(() => cast([1], "int8", "handle")).toThrow("are not numbers");
  });

  // The largest and the smallest positive value, and what a value beyond the largest becomes.
  test.each([
    ["float16", 65504, 2 ** -24, Infinity],
    ["bfloat16", 255 * 2 ** 120, 2 ** -133, Infinity],
    ["float8_e3m4", 15.5, 2 ** -6, Infinity],
    ["float8_e4m3", 240, 2 ** -9, Infinity],
    ["float8_e4m3b11fnuz", 30, 2 ** -13, NaN],
    ["float8_e4m3fn", 448, 2 ** -9, NaN],
    ["float8_e4m3fnuz", 240, 2 ** -10, NaN],
    ["float8_e5m2", 57344, 2 ** -16, Infinity],
    ["float8_e5m2fnuz", 57344, 2 ** -17, NaN],
    ["float8_e8m0fnu", 2 ** 127, 2 ** -127, NaN],
    ["float6_e2m3fn", 7.5, 2 ** -3, 7.5],
    ["float6_e3m2fn", 28, 2 ** -4, 28],
    ["float4_e2m1fn", 6, 0.5, 6],
  ])("knows every value of %s", (dtype, largest, smallest, overflow) => {
    const bits = Number(/\d+/.exec(dtype));
    const codes = Array.from({ length: 2 ** bits }, (_, code) => code);
    const bytes = Tensor.from(codes, `uint${bits}`).toBytes().slice();
    const all = Tensor.from(bytes, [codes.length], dtype).astype("float64").toArray();
    const positive = all.filter((value) => value > 0 && value < Infinity);
    expect([positive[0], positive.at(-1)]).toEqual([smallest, largest]);
    expect(cast(all, "float64", dtype)).toEqual(all);
    expect(cast([2 * largest], "float64", dtype)).toEqual([overflow]);
    const near = (share) =>
      positive.slice(1).map((next, i) => positive[i] + share * (next - positive[i]));
    expect(cast(near(0.49), "float64", dtype)).toEqual(positive.slice(0, -1));
    expect(cast(near(0.51), "float64", dtype)).toEqual(positive.slice(1));
  });
});

describe("nested arrays", () => {
  test.each([
    [
      [
        [1, 2.5],
        [3, 4],
      ],
      undefined,
      "float32",
      [2, 2],
    ],
    [[1n, -(2n ** 63n)], undefined, "int64", [2]],
    [[[true], [false]], undefined, "bool", [2, 1]],
    [[0.1], "float64", "float64", [1]],
    [[[], []], "int32", "int32", [2, 0]],
    [7, "uint8", "uint8", []],
    [[[1, 2]], "complex64", "complex64", [1]],
  ])("go in and come back: case %#", (values, given, dtype, shape) => {
    const tensor = Tensor.from(values, given);
    expect([tensor.dtype, tensor.shape, tensor.toArray()]).toEqual([dtype, shape, values]);
  });

  test("may have typed arrays as rows", () => {
    expect(Tensor.from([Int32Array.of(1), Int32Array.of(2)], "int32").toArray()).toEqual([
      [1],
      [2],
    ]);
  });

  const cyclic = [];
  cyclic.push(cyclic);
  test.each([
    [[[1, 2], [3]], undefined, "data[1] must be an array of 2, got an array of 1"],
    [[[1], [[2]]], undefined, "data[1][0] must be a number"],
    [[1, "2"], undefined, 'data[1] must be a number, a bigint or a boolean, got the string "2"'],
    [[[1, 1.5]], "int32", "int32 cannot hold the value at [0][1]"],
    [[true, 5], undefined, "mixes booleans and numbers"],
    [[256], "uint8", "uint8 cannot hold the value at [0]"],
    [[-1n], "uint64", "uint64 cannot hold"],
    [[2n ** 63n], undefined, "int64 cannot hold"],
    [[1, 2], [2, 1], "take a dtype but no shape"],
    [cyclic, undefined, "nested over 64 deep"],
  ])("are checked: case %#", (values, dtype, message) => {
    expect(() => Tensor.from(values, dtype)).toThrow(message);
  });
});

describe("a tensor of { type, data, dims }", () => {
  // transformers.js wraps onnxruntime's tensor in getters and a proxy.
  const wrapped = (inner) =>
    new Proxy(
      new (class {
        get type() {
          return inner.type;
        }
        get data() {
          return inner.data;
        }
        get dims() {
          return inner.dims;
        }
      })(),
      {},
    );
  const plain = { type: "float32", data: Float32Array.of(1, 2, 3, 4), dims: [2, 2] };

  test.each([plain, wrapped(plain)])("is an argument, with no copy: case %#", async (given) => {
    expect([probe.sum(given), await probe.sum.async(given)]).toEqual([10, 10]);
    const ranked = probe.echoAs(t.tensorOf({ ranks: [2] }), t.tensor);
    for (const tensor of [probe.echo([given])[0], ranked(given), Tensor.from(given)]) {
      expect([tensor.shape, tensor.data]).toEqual([[2, 2], Tensor.from(plain.data).data]);
    }
  });

  test.each([
    ["float16", Uint16Array.of(0x3c00), [1]],
    ["bool", Uint8Array.of(1), [true]],
    ["int64", BigInt64Array.of(5n), [5n]],
    ["int4", Int8Array.of(0x0f), [-1]],
  ])("may be of %s", (type, data, values) => {
    expect(Tensor.from({ type, data, dims: [1] }).toArray()).toEqual(values);
  });

  test("must agree with itself", () => {
    expect(() => probe.sum({ ...plain, dims: [5] })).toThrow("for the 4 elements given, got [5]");
    expect(() => probe.sum({ ...plain, type: "int32" })).toThrow("holds its type, int32");
  });
});

describe("as plain data", () => {
  const nibbles = (last) => Tensor.from([1, 2, 3, last], "uint4").slice(0, 0, 3);
  const isEqual = (a, b) => {
    const verdicts = [assert.deepStrictEqual, assert.deepEqual, (x, y) => expect(x).toEqual(y)].map(
      (compare) => {
        try {
          compare(a, b);
          return true;
        } catch (error) {
          return error.name === "AssertionError" ? false : error;
        }
      },
    );
    return [...new Set(verdicts)];
  };

  test.each([
    ["values", () => floats(1, 2), () => floats(1, 3)],
    [
      "a late value",
      () => Tensor.zeros([99], "int8"),
      () => Tensor.from([...Array(98).fill(0), 1], "int8"),
    ],
    ["dtype", () => Tensor.zeros([2], "float16"), () => Tensor.zeros([2], "float32")],
    ["shape", () => matrix(), () => matrix().reshape([4])],
    ["strides", () => matrix(), () => matrix().transpose()],
    ["place in a List", () => List.from([floats(1)]), () => List.from([floats(2)])],
    ["device, when they cannot be read", () => on("cuda:0"), () => on("cuda:1")],
    ["stream", () => Stream.fromHandle(8, "cuda"), () => Stream.fromHandle(16, "cuda")],
  ])("tensors and streams differ by %s", (_, make, makeOther) => {
    expect([isEqual(make(), make()), isEqual(make(), makeOther())]).toEqual([[true], [false]]);
  });

  test("equal values are equal in any layout, unless they are disposed of", () => {
    const [a, b] = [matrix().transpose(), matrix().transpose().clone()];
    expect([isEqual(a, b), isEqual(nibbles(4), nibbles(5))]).toEqual([[true], [true]]);
    for (const tensor of [a, b]) tensor.dispose();
    expect([isEqual(a, b), JSON.stringify(a)]).toEqual([[false], '"Tensor(disposed)"']);
  });

  test("JSON has the values, and structuredClone is an error", () => {
    expect(JSON.stringify(Tensor.from([[1.5, NaN, -Infinity]]))).toBe(
      '{"dtype":"float32","shape":[1,3],"device":"cpu","values":[[1.5,"NaN","-Infinity"]]}',
    );
    expect(Tensor.from([1n, 2n ** 60n]).toJSON().values).toEqual([1, "1152921504606846976"]);
    expect(on("cpu").toJSON()).toMatchObject({ address: "0x1000" });
    expect(`${Stream.fromHandle(255, "cuda:1")}`).toBe("Stream(device=cuda:1, handle=0xff)");
    for (const value of [matrix(), Stream.default()])
      expect(() => structuredClone(value)).toThrow("cloned");
  });
});

test.runIf(globalThis.Float16Array)("a Float16Array is a float16 tensor", () => {
  const halves = globalThis.Float16Array.of(1.5);
  const copy = Tensor.zeros([1], "float16").copyFrom(halves);
  for (const tensor of [Tensor.from(halves), probe.echo(halves), copy]) {
    expect([tensor.dtype, tensor.toArray()]).toEqual(["float16", [1.5]]);
  }
});

test("DLPack's newest dtypes and devices have names", () => {
  expect(Tensor.zeros([1], { code: 18, bits: 32 }).dtype).toBe("bcomplex32");
  const devices = ["tpu:0", "tpu_host", "ascend:1"];
  expect(devices.map((device) => on(device).device)).toEqual(devices);
});
