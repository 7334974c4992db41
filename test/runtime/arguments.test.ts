import { FfiError, Tensor } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import { describe, expect, test } from "vitest";
import { tvmFfiMentions } from "../support/paths.js";
import { floats, on, probe, thrownBy } from "./probe.js";
import { server } from "./server.js";

/** A function that gives back what crossed. */
const echoing = (parameters, options) => server.bind("arguments", parameters, t.any, options);

describe("by name", () => {
  const call = echoing({
    query: t.int32,
    mask: t.optional(t.int32),
    key_cache: t.string,
    toString: t.withDefault(t.float64, 0.5),
  });

  test("takes the keys in any order, and leaves out optional ones", async () => {
    expect(call({ key_cache: "k", query: 1 })).toEqual([1n, null, "k", 0.5]);
    expect(call({ query: 1, mask: 2, key_cache: "k", toString: 1.5 })).toEqual([1n, 2n, "k", 1.5]);
    expect(await call.async({ query: 1, key_cache: "k", mask: undefined })).toEqual([
      1n,
      null,
      "k",
      0.5,
    ]);
    const options = new (class {
      query = 1;
      key_cache = "k";
    })();
    expect(call(options)).toEqual([1n, null, "k", 0.5]);
  });

  test.each([
    [{ query: 1 }, "server.arguments needs parameter key_cache"],
    [{ query: 1, keyCache: "k" }, 'has no parameter "keyCache", and needs parameter key_cache'],
    [
      { query: 1, key_cache: "k", msk: 1 },
      'has no parameter "msk"; its parameters are query, mask,',
    ],
    [{ query: 1, key_cache: "k", msk: undefined }, 'has no parameter "msk"'],
    [{ query: "1", key_cache: "k" }, "parameter query must be an int32"],
    [{}, "needs parameters query, key_cache"],
    [floats(1), "expects 3 to 4 arguments, got 1"],
  ])("names what is wrong with %o", async (named, message) => {
    expect(() => call(named)).toThrow(message);
    await expect(call.async(named)).rejects.toThrow(message);
  });

  test("serves methods, overloads and statics", async () => {
    const node = new server.Node(0);
    expect([
      node.add({ a: 2, b: 3 }),
      node.either({ b: 1, a: 1 }),
      await node.async.add({ a: 1, b: 1 }),
      server.Node.minus({ b: 1, a: 5 }),
    ]).toEqual([6n, 7n, 8n, 4n]);
  });

  test("a lone object is still the argument of a function that requires one", () => {
    const takesMap = echoing({ entries: t.map(t.string, t.int32), extra: t.optional(t.int32) });
    expect(takesMap({ entries: 1 })).toEqual([new Map([["entries", 1n]]), null]);
  });
});

test("an error's stack starts at the call, without the runtime's inner frames", () => {
  const node = new server.Node(0);
  const failures = [
    () => probe.sum("x"),
    () => probe.halve(1),
    () => probe.apply(probe.raise, "KeyError", "lost"),
    () => node.add({ a: 1 }),
    () => node.either(),
  ];
  for (const fail of failures) {
    const frames = thrownBy(fail).stack.match(/^ +at .*/gm);
    expect(frames.slice(0, 3).join()).toContain("arguments.test.ts");
  }
});

test("undefined passes the default and null passes None", async () => {
  const call = echoing({
    eps: t.withDefault(t.optional(t.float64), 1e-5),
    big: t.withDefault(t.int64, 2n ** 60n),
    name: t.withDefault(t.string, '"`${x}'),
  });
  const defaults = [1e-5, 2n ** 60n, '"`${x}'];
  expect([call(), await call.async(), call(null, 1)]).toEqual([
    defaults,
    defaults,
    [null, 1n, defaults[2]],
  ]);
  const unknownDefault = echoing({ eps: t.required(t.optional(t.float64)) });
  expect(unknownDefault(null)).toEqual([null]);
  expect(() => unknownDefault()).toThrow("expects 1 argument");
  expect(() => unknownDefault(undefined)).toThrow("eps must be a number or null, got undefined");
});

test("an unsigned enum takes flags that were OR-ed with bit 31", () => {
  for (const width of [t.uint32, t.uint64, t.uint64Number])
    expect(probe.echoAs(t.enum(width))(0x80000000 | 1)).toBe(0x80000001);
  expect(probe.echoAs(t.enum(t.int32))(-1)).toBe(-1);
  expect(() => probe.uint32(-1)).toThrow(RangeError);
  expect(() => probe.echoAs(t.enum(t.uint32))(-(2 ** 31) - 1)).toThrow(RangeError);
});

test("integers of any size cross where TVM-FFI has BigInt", () => {
  const echo = probe.echoAs(t.bigint);
  expect([echo(5), echo(-(2n ** 63n))]).toEqual([5n, -(2n ** 63n)]);
  const large = [
    2n ** 63n,
    -(2n ** 63n) - 1n,
    2n ** 64n,
    -(2n ** 64n),
    2n ** 128n - 1n,
    -(7n ** 999n),
  ];
  if (tvmFfiMentions("c_api.h", "kTVMFFIBigInt")) {
    expect([large.map((value) => echo(value)), probe.echo(large)]).toEqual([large, large]);
    expect(probe.typeKey(2n ** 63n)).toBe("ffi.BigInt");
  } else {
    for (const value of large) expect(() => echo(value)).toThrow(RangeError);
  }
});

describe("contracts", () => {
  const parameters = {
    x: t.tensor,
    y: t.optional(t.tensor),
    pair: t.optional(t.tuple(t.tensor, t.tensor)),
  };
  const contractsWith = (extra) => ({
    x: {
      ranks: [2],
      extents: [{ axis: 1, size: "d" }],
      same: { dtype: "D", deviceId: "I" },
      ...extra,
    },
    y: { extents: [{ axis: -1, size: "d" }], same: { dtype: "D", deviceId: "I" }, ...extra },
    pair: { elements: [{}, { laneDTypes: ["int32"], extents: [{ axis: 0, size: 2 }], ...extra }] },
  });
  const zeros = (shape, dtype = "float32") => Tensor.zeros(shape, dtype);
  const onGpu = (device) => on(device).view({ shape: [1, 4] });
  const x = zeros([3, 4]);
  const violations = [
    [
      [floats(1)],
      "parameter x must be a tensor of rank 2, got Tensor(shape=[1], dtype=float32, device=cpu)",
    ],
    [[x, zeros([4], "float16")], "parameter y must be a tensor of dtype float32, like x, got"],
    [
      [x, new Float32Array(5)],
      "y must be a tensor whose axis -1 has extent 4, like axis 1 of x, got",
    ],
    [[x, zeros([])], "y must be a tensor of higher rank, as the function uses axis -1 of y"],
    [[onGpu("cuda:0"), onGpu("cuda:1")], "y must be a tensor on device number 0, like x"],
    [[x, null, [x, x]], "parameter pair[1] must be an int32 tensor, got"],
    [[x, null, [x, new Int32Array(3)]], "pair[1] must be a tensor whose axis 0 has extent 2, got"],
  ];

  test.each(violations)("a stated one is checked before the call (%#)", async (args, message) => {
    const all = { contracts: contractsWith({ stated: true }) };
    const { x: first, y: second } = parameters;
    // Without the tuple, the call takes the specialised path.
    const call = echoing(args.length > 2 ? parameters : { x: first, y: second }, all);
    expect([call(x), call(x, zeros([4])), call(x)].map((crossed) => crossed[0].shape[1])).toEqual([
      4, 4, 4,
    ]);
    for (let round = 0; round < 2; round++) {
      expect(thrownBy(() => call(...args))).toBeInstanceOf(TypeError);
      expect(() => call(...args)).toThrow(message);
    }
    await expect(call.async(...args)).rejects.toThrow(message);
  });

  test.each(violations)("any other explains the callee's error (%#)", async (args, message) => {
    const options = { contracts: contractsWith({}) };
    expect(echoing(parameters, options)(...args)).toHaveLength(3);
    const { x: first, y: second } = parameters;
    const fail = server.bind(
      "fail",
      args.length > 2 ? parameters : { x: first, y: second },
      t.void,
      options,
    );
    for (const error of [
      thrownBy(() => fail(...args)),
      await fail.async(...args).catch((thrown) => thrown),
    ]) {
      expect(error).toBeInstanceOf(FfiError);
      expect(error.kind).toBe("InternalError");
      expect(error.message).toMatch(/^server\.fail: .*\nCheck failed$/);
      expect(error.message).toContain(message);
    }
  });

  test("an error that the contract does not explain stays as it is", () => {
    const fail = server.bind("fail", parameters, t.void, { contracts: contractsWith({}) });
    const good = [x, zeros([2, 4]), [x, zeros([2], "int32x2")]];
    expect(thrownBy(() => fail(...good)).message).toBe("Check failed");
  });

  test("a tensor that is read on the host must be in host memory", async () => {
    const contracts = { length: { hostMemory: true, ranks: [7] } };
    const call = echoing({ data: t.tensor, length: t.tensor }, { contracts });
    for (const length of [floats(1), new Int32Array(1), on("cuda_host"), on("cuda_managed")])
      expect(call(on("cuda:0"), length)).toHaveLength(2);
    const message = "parameter length must be a tensor in host memory";
    expect(thrownBy(() => call(floats(1), on("cuda:0")))).toBeInstanceOf(TypeError);
    expect(() => call({ data: on("cuda:0"), length: on("cuda:0") })).toThrow(message);
    await expect(call.async(floats(1), on("cuda:0"))).rejects.toThrow(message);
  });
});
