import { AssertionError } from "node:assert";
import { setTimeout } from "node:timers/promises";
import { Tensor } from "@ffi-gen/runtime";
import { assertClose, matchers, randomTensor, timeKernel } from "@ffi-gen/runtime/testing";
import { describe, expect, test } from "vitest";

const f32 = (...values: number[]) => new Float32Array(values);
const as = (dtype: string, ...values: number[]) =>
  Tensor.from(new Float64Array(values)).astype(dtype as never);
const complex = (...parts: number[]) => Tensor.from(f32(...parts), [parts.length / 2], "complex64");

describe("assertClose", () => {
  test("counts the differences, and shows the worst with its index", () => {
    const actual = Tensor.from(f32(1, 2.5, 3, 4, 9, 6), [2, 3]);
    const check = () =>
      assertClose(actual, [
        [1, 2, 3],
        [4, 5, 6],
      ]);
    expect(check).toThrow(AssertionError);
    expect(check).toThrow(
      "2 of 6 elements differ (33.3%), with rtol 0.0000013 and atol 0.00001.\n" +
        "The worst is at [1, 1]: got 9, expected 5 (off by 4, where 0.0000165 is allowed).",
    );
  });

  test.each([
    ["float64", 1e-5, 1e-3],
    ["float32", 1e-3, 1e-2],
    ["float16", 0.5, 2],
    ["bfloat16", 8, 24],
    ["int32", 0, 1],
    ["float8_e5m2", 0, 1],
  ])("%s allows %d at 1024, and not %d", (dtype, near, far) => {
    assertClose(as(dtype, 1024), new Float64Array([1024 + near]));
    expect(() => assertClose(as(dtype, 1024), new Float64Array([1024 + far]))).toThrow("1 of 1");
  });

  test("NaN and the infinities match only themselves, at any tolerance", () => {
    const special = [NaN, Infinity, -Infinity, 0];
    for (const a of special) {
      for (const b of special) {
        const check = () => assertClose(f32(a), f32(b), { rtol: 1e30, atol: 1e30 });
        if (Object.is(a, b)) check();
        else expect(check).toThrow(`got ${a}, expected ${b}`);
      }
    }
    assertClose(f32(-0), f32(0), { rtol: 0, atol: 0 });
  });

  test("64-bit integers are exact", () => {
    const large = new BigInt64Array([2n ** 60n + 1n]);
    assertClose(large, [2n ** 60n + 1n]);
    expect(() => assertClose(large, [2n ** 60n])).toThrow("off by 1,");
    expect(() => assertClose(large, [2 ** 60])).toThrow("off by 1,");
  });

  test("plain numbers are exact only if all on both sides are whole", () => {
    assertClose(3, 0.1 * 30 + 1e-15);
    assertClose([3 + 1e-15], new Int32Array([3]));
    expect(() => assertClose(1e9, 1e9 + 1)).toThrow("off by 1,");
  });

  test("complex numbers are compared by their distance", () => {
    assertClose(complex(3, 4), complex(0, 0), { atol: 5 });
    expect(() => assertClose(complex(3, 4), complex(0, 0), { atol: 4.5 })).toThrow("got (3, 4)");
    expect(() => assertClose(complex(3, 4), f32(3, 4))).toThrow("alone are complex");
  });

  test("shapes must agree, and a flat array fits any of its length", () => {
    const matrix = Tensor.from(f32(1, 2, 3, 4, 5, 6), [2, 3]);
    assertClose(matrix.transpose(), [1, 4, 2, 5, 3, 6]);
    assertClose(Tensor.from(f32(7), []), 7);
    expect(() => assertClose(matrix, matrix.reshape([3, 2]))).toThrow(
      "got [2, 3], expected [3, 2]",
    );
    expect(() => assertClose(matrix, matrix.reshape([6]))).toThrow("The shapes differ");
    expect(() => assertClose(matrix, [])).toThrow("The shapes differ");
  });

  test("bad input is an error, never a pass", () => {
    expect(() => assertClose(undefined as never, undefined as never)).toThrow(TypeError);
    expect(() => assertClose([[1], [2, 3]], [[1], [2, 3]])).toThrow("rows of equal length");
    expect(() => assertClose([1], [2], { atol: NaN })).toThrow(RangeError);
    for (const tolerance of [1e-9, { tol: 1e-9 }, null]) {
      expect(() => assertClose([1], [1], tolerance as never)).toThrow("must be { rtol, atol }");
    }
  });

  test("is a matcher too", () => {
    expect.extend(matchers);
    expect(f32(0.1)).toBeClose([0.1]);
    expect(f32(0.1)).not.toBeClose([0.1], { rtol: 0, atol: 0 });
    expect(() => expect(f32(1)).toBeClose([2])).toThrow("The worst is at [0]: got 1, expected 2");
  });
});

describe("randomTensor", () => {
  const values = (dtype: string, options: object) => [
    ...randomTensor([50, 40], dtype as never, { seed: 1, ...options })
      .astype("float64")
      .toTypedArray(),
  ];

  test("a seed gives the same values in every release, and another seed others", () => {
    expect([...randomTensor([4], "int32", { seed: 1 }).toTypedArray()]).toEqual([80, 11, 10, 90]);
    expect(values("float32", {})).not.toEqual(values("float32", { seed: 2 ** 32 + 1 }));
    assertClose(
      randomTensor([99], "bfloat16", { seed: 3 }),
      randomTensor([99], "float64", { seed: 3 }),
    );
  });

  test.each([
    ["float16", {}, -1, 1],
    ["float8_e4m3fn", { min: 2, max: 4 }, 2, 4],
    ["int64", {}, 0, 99],
    ["int8", { min: -128, max: -120 }, -128, -121],
    ["bool", {}, 0, 1],
  ])("%s with %j fills %d to %d", (dtype, options, min, max) => {
    const all = values(dtype, options);
    assertClose([Math.min(...all), Math.max(...all)], [min, max], { atol: 0.01 });
  });

  test("makes empty, 0-D and complex tensors", () => {
    expect(randomTensor([2, 0], "float32", { seed: 0 }).shape).toEqual([2, 0]);
    expect(randomTensor([], "float32", { seed: 0 }).size).toBe(1);
    expect(new Set(randomTensor([2], "complex64", { seed: 0 }).toTypedArray()).size).toBe(4);
  });

  test("needs a seed, and a range that the dtype holds", () => {
    expect(() => randomTensor([1], "float32", undefined as never)).toThrow("the seed");
    expect(() => values("uint8", { max: 257 })).toThrow("0 to 257 is not a range of uint8");
  });
});

test("timeKernel warms up, and waits for each asynchronous call", async () => {
  const log: string[] = [];
  const kernel = async () => {
    log.push("start");
    await setTimeout(1);
    log.push("end");
  };
  const timing = await timeKernel(kernel, { warmup: 2, runs: 3, device: "cpu" });
  expect(log.join(" ")).toBe(Array(5).fill("start end").join(" "));
  expect(timing).toMatchObject({ runs: 3, clock: "host" });
  expect(0 < timing.min && timing.min <= timing.median && timing.median <= timing.max).toBe(true);
  await expect(timeKernel(kernel, { runs: 0 })).rejects.toThrow(RangeError);
});
