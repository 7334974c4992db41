import { FfiError, Scalar } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { probe, thrownBy } from "./probe.js";

// A plain call takes the specialised path and .async the general one; both must agree.
const paths = [
  [
    "specialised",
    (fn) =>
      async (...args) =>
        fn(...args),
  ],
  ["general", (fn) => fn.async],
];

describe.each(paths)("the %s path", (_, via) => {
  test.each([
    ["int8", -128, 127],
    ["int16", -32768, 32767],
    ["int32", -(2 ** 31), 2 ** 31 - 1],
    ["uint8", 0, 255],
    ["uint16", 0, 65535],
    ["uint32", 0, 2 ** 32 - 1],
  ])("%s is exact at its edges and rejects what lies beyond", async (name, least, most) => {
    const call = via(probe[name]);
    for (const value of [least, 0, most]) expect(await call(value)).toBe(value);
    for (const value of [least - 1, most + 1, 0.5, NaN, Infinity])
      await expect(call(value)).rejects.toThrow(RangeError);
    for (const value of ["1", 1n, true, null]) await expect(call(value)).rejects.toThrow(TypeError);
  });

  test("64-bit integers are exact or an error", async () => {
    const [signed, unsigned] = [via(probe.int64), via(probe.uint64Text)];
    for (const value of [
      -(2n ** 63n),
      2n ** 63n - 1n,
      -1,
      2 ** 31,
      -(2 ** 31) - 1,
      2 ** 53 - 1,
      1 - 2 ** 53,
    ]) {
      expect(await signed(value)).toBe(BigInt(value));
    }
    for (const value of [2n ** 63n, -(2n ** 63n) - 1n, 2 ** 53, 1.5])
      await expect(signed(value)).rejects.toThrow(RangeError);
    expect(await unsigned(2n ** 64n - 1n)).toBe("18446744073709551615");
    for (const value of [2n ** 64n, -1n, -1])
      await expect(unsigned(value)).rejects.toThrow(RangeError);
    expect(await via(probe.echoAs(t.uint64))(2n ** 64n - 1n)).toBe(2n ** 64n - 1n);
  });

  test("a result that is asked for as a number is checked", async () => {
    const call = via(probe.echoAs(t.int64, t.int64Number));
    for (const value of [2 ** 53 - 1, 1 - 2 ** 53, -1, 2 ** 32])
      expect(await call(value)).toBe(value);
    for (const value of [2n ** 53n, -(2n ** 53n)])
      await expect(call(value)).rejects.toThrow(RangeError);
  });

  test("floats and booleans keep their values and take nothing else", async () => {
    for (const value of [-0, NaN, -Infinity, 5e-324, 0.1])
      expect(await via(probe.float64)(value)).toBe(value);
    for (const value of [true, false]) expect(await via(probe.bool)(value)).toBe(value);
    await expect(via(probe.bool)(1)).rejects.toThrow("must be a boolean, got the number 1");
    await expect(via(probe.float64)("1")).rejects.toThrow(TypeError);
  });

  test("strings round-trip at every length, with NUL and beyond ASCII", async () => {
    const lengths = [0, 1, 6, 7, 8, 62, 63, 64, 65, 100_000];
    for (const text of [
      ...lengths.map((length) => "x".repeat(length)),
      "\0",
      "a\0b",
      "12345678\0",
      "é",
      "張量",
      "😀😀",
      "\uFEFFa",
    ]) {
      expect(await via(probe.string)(text)).toBe(text);
    }
    await expect(via(probe.string)("\uD800")).rejects.toThrow("lone surrogate");
  });

  test("const char* rejects a NUL", async () => {
    for (const text of ["", "short", "張量", "y".repeat(64)])
      expect(await via(probe.cString)(text)).toBe(text);
    await expect(via(probe.cString)("a\0b")).rejects.toThrow("without NUL");
  });

  test("trailing optionals may be left out, and nothing may be added", async () => {
    const scale = via(probe.scale);
    expect([
      await scale(3),
      await scale(3, null),
      await scale(3, undefined),
      await scale(3, 5),
    ]).toEqual([6, 6, 6, 15]);
    await expect(scale()).rejects.toThrow("probe.scale(x, by?) expects 1 to 2 arguments, got 0");
    await expect(scale(1, 2, 3)).rejects.toThrow("got 3");
    await expect(scale(1, "2")).rejects.toThrow(
      'probe.scale: parameter by must be a number or null, got the string "2"',
    );
  });

  test("Expected gives its value or throws its error", async () => {
    expect(await via(probe.halve)(8)).toBe(4n);
    await expect(via(probe.halve)(7)).rejects.toMatchObject({ kind: "ValueError", message: "odd" });
  });
});

test("bytes are copied from just the view that is given", () => {
  const all = Uint8Array.from({ length: 40 }, (_, index) => index % 3);
  for (const length of [0, 7, 8, 30]) {
    const view = all.subarray(2, 2 + length);
    expect(probe.echoAs(t.bytes)(view)).toEqual(view);
    expect(probe.bytesPointer(view)).toEqual(view);
  }
});

test.each([
  "bool",
  "int4",
  "uint64",
  "float16",
  "bfloat16",
  "float32x4",
  "float8_e4m3fn",
  "float8_e8m0fnu",
  "float6_e3m2fn",
  "float4_e2m1fnx2",
])("TVM-FFI and the runtime agree on the dtype %s", (name) => {
  expect(probe.dtypeName(name)).toBe(name);
  expect(probe.echoAs(t.dtype)(name)).toBe(name);
});

test("functions of one signature share a wrapper, and each still reaches its own callee", () => {
  const signature = () => t.fn({ value: t.int32 }, t.int32);
  const [echo, halve] = ["echo", "halve"].map((name) =>
    probe.library.global(`probe.${name}`, signature),
  );
  const both = () => [echo(8), halve(8)];
  expect([both(), probe.apply(both)]).toEqual([
    [8, 4],
    [8n, 4n],
  ]);
  expect(() => echo("8")).toThrow("probe.echo: parameter value");
  expect(() => halve("8")).toThrow("probe.halve: parameter value");
});

test("every dtype and device has one name, which leads back to it", () => {
  const [dtype, device] = [probe.echoAs(t.dtype), probe.echoAs(t.device)];
  const byte = fc.oneof(fc.nat(20), fc.nat(255));
  const parts = fc.record({
    code: byte,
    bits: byte.map((n) => n || 8),
    lanes: fc.integer({ min: 1, max: 0xffff }),
  });
  fc.assert(
    fc.property(parts, (given) => dtype(dtype(given)) === dtype(given)),
    { seed: 3, numRuns: 500 },
  );
  expect([dtype({ code: 2, bits: 32, lanes: 0xfffc }), dtype({ code: 130, bits: 8 })]).toEqual([
    "float32xvscalex4",
    "custom[130]8",
  ]);
  expect([dtype("void"), dtype("handle"), device("device40:2")]).toEqual([
    "void",
    "handle",
    "device40:2",
  ]);
  for (const name of ["int08", "int264", "int8x1", "int8x65537", "bool8", "custom[2]32", "int8\0"])
    expect(() => dtype(name)).toThrow("must be a dtype");
  for (const name of [
    "",
    ":0",
    "cuda:",
    "cuda:01",
    "cuda:0:0",
    "device2",
    "device99999",
    { type: "cuda", id: 0.5 },
  ])
    expect(() => device(name)).toThrow("must be a device");
});

test("dtypes and devices take names or objects, and reject the unknown", () => {
  const [dtype, device] = [probe.echoAs(t.dtype), probe.echoAs(t.device)];
  expect(dtype({ code: 5, bits: 64 })).toBe("complex64");
  expect(
    ["cpu", "cpu:0", "cuda", "cuda:3", { type: "rocm", id: 1 }].map((it) => device(it)),
  ).toEqual(["cpu", "cpu", "cuda:0", "cuda:3", "rocm:1"]);
  for (const name of ["float", "flaot32", "constructor8", "float32x0", ""])
    expect(() => dtype(name)).toThrow("must be a dtype");
  for (const name of ["gpu", "cuda:-1", "cuda:70000", "toString", 0])
    expect(() => device(name)).toThrow("must be a device");
});

test("a variant takes a whole number as an integer", () => {
  expect([1, 1.5, 1n].map((value) => probe.which(value))).toEqual(["int", "float", "int"]);
  expect(() => probe.which(true)).toThrow(
    "must be a number or an int64 (a number or a bigint) or a string",
  );
});

test("Scalar states a type inside an Any", () => {
  const values = [
    2,
    Scalar.float(2),
    Scalar.dtype("int8"),
    Scalar.device("cuda:1"),
    Scalar.pointer(8n),
  ];
  expect(values.map((value) => probe.typeKey(value))).toEqual([
    "int",
    "float",
    "DataType",
    "Device",
    "void*",
  ]);
});

test("a native error is an FfiError whose stack ends where Node begins", () => {
  const error = thrownBy(() => probe.raise("IndexError", "out of range 張"));
  expect(error).toBeInstanceOf(FfiError);
  expect(error).toMatchObject({ name: "FfiError", kind: "IndexError", message: "out of range 張" });
  expect(error.nativeStack).toContain("probe.cc");
  expect(error.nativeStack).not.toMatch(/v8impl|Builtins_/);
  expect(error.stack).toMatch(/^FfiError: out of range[^]*probe\.cc[^]*scalars\.test\.ts/);
});

test("a result of another type than declared is an error, not a wrong value", () => {
  expect(() => probe.echoAs(t.any, t.int32)("text")).toThrow(
    "probe.echo: the result must be an int32",
  );
  expect(() => probe.echoAs(t.any, t.tensor)(null)).toThrow("must be a Tensor, got null");
});
