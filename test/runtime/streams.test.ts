import { AsyncResource } from "node:async_hooks";
import { setTimeout } from "node:timers/promises";
import { cuda, Dict, List, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { floats, on, probe } from "./probe.js";

const streamOn = (device, handle) => Stream.fromHandle(BigInt(handle), device);
const streams = (...args) => probe.streams(...args).map(Number);

/** A foreign tensor that names a stream, which shows whether it was the one chosen. */
function foreignOn(device, handle) {
  const tensor = on(device);
  return { __tvm_ffi_object__: () => tensor, __tvm_ffi_env_stream__: vi.fn(() => BigInt(handle)) };
}

test("without a scope, the stream is the default one", () => {
  expect(probe.stream(on("cuda:1"))).toBe(0);
});

test("the device's type decides, not its id: cuda:0 is a GPU and cpu:1 is none", () => {
  expect(streams(foreignOn("cuda:0", 5))).toEqual([5, 0, 0, 0]);
  expect(streams(on("cpu:1"), foreignOn("cuda:1", 6))).toEqual([0, 6, 0, 0]);
});

test("a scope applies to its own device, which need not be 0", () => {
  withStream(streamOn("cuda:3", 33), () => {
    expect(["cuda:0", "cuda:1", "cuda:3"].map((device) => probe.stream(on(device)))).toEqual([
      0, 0, 33,
    ]);
    expect([probe.stream(on("cuda_managed:3")), probe.stream(on("rocm:3"))]).toEqual([33, 0]);
  });
});

test("a tensor nested in a tuple is found", () => {
  const fused = probe.streamsAs({
    groups: t.tuple(t.int32, t.tuple(t.tensor, t.optional(t.tensor))),
  });
  expect(fused([1, [floats(1), foreignOn("cuda:3", 9)]])).toEqual([0, 0, 0, 9]);
});

test("a Tensor can name its own stream too", () => {
  const tensor = Object.assign(on("cuda:1"), { __tvm_ffi_env_stream__: () => 12n });
  expect([probe.stream(tensor), streams([tensor])]).toEqual([12, [0, 12, 0, 0]]);
});

test("a tensor in host memory is never asked for its stream", () => {
  const hosts = [foreignOn("cpu", 1), foreignOn("cuda_host", 2)];
  expect(streams(...hosts, foreignOn("cuda:1", 7))).toEqual([0, 7, 0, 0]);
  for (const host of hosts) expect(host.__tvm_ffi_env_stream__).not.toHaveBeenCalled();
});

test("a scope outranks the tensor's own stream, but only on its device", () => {
  withStream(streamOn("cuda:1", 11), () => {
    expect(streams(foreignOn("cuda:1", 7))).toEqual([0, 11, 0, 0]);
    expect(streams(foreignOn("cuda:3", 8))).toEqual([0, 11, 0, 8]);
  });
});

test("a call with no GPU tensor sees the innermost scope of every device", () => {
  const seen = withStream(streamOn("cuda:0", 1), () =>
    withStream(streamOn("cuda:3", 2), () =>
      withStream(streamOn("cuda:0", 3), () => probe.streamsAs({})()),
    ),
  );
  expect([seen, streams()]).toEqual([
    [3, 0, 0, 2],
    [0, 0, 0, 0],
  ]);
});

test("a tensor inside a native container counts", () => {
  const container = Dict.from({ inner: List.from([floats(1), [on("cuda:1")]]) });
  expect(streams(container, foreignOn("cuda:3", 8))).toEqual([0, 0, 0, 0]);
  expect(streams(List.from([floats(1)]), foreignOn("cuda:3", 8))).toEqual([0, 0, 0, 8]);
});

test("the earlier stream is back after a call, and after a throw", () => {
  const inner = () => withStream(streamOn("cuda:1", 22), () => probe.raise("ValueError", "inside"));
  expect(probe.streamsAround(foreignOn("cuda:1", 21), inner)).toEqual([0, 21, 0, 0]);
  expect(streams()).toEqual([0, 0, 0, 0]);
});

test("outside a scope, calls stay on a stream that native code has set", async () => {
  const [tensor, seen] = [on("cuda:1"), []];
  probe.streamsAround(foreignOn("cuda:1", 21), () => {
    seen.push(
      probe.stream(tensor),
      probe.stream.async(tensor),
      Number(Stream.current("cuda:1").handle),
    );
    seen.push(
      withStream(streamOn("cuda:1", 5), () => probe.stream(tensor)),
      probe.stream(tensor),
    );
  });
  expect(await Promise.all(seen)).toEqual([21, 21, 21, 5, 21]);
});

test("a foreign tensor keeps its stream through Tensor.from, views and callbacks", async () => {
  const foreign = foreignOn("cuda:1", 9);
  const imported = Tensor.from(foreign);
  const tensors = [imported, imported.slice(0, 1).readOnly(), Tensor.from(imported)];
  expect(tensors.map((tensor) => probe.stream(tensor))).toEqual([9, 9, 9]);
  for (const callback of [(given) => probe.stream(given), () => probe.stream(on("cuda:1"))]) {
    expect([probe.lend(foreign, callback), await probe.lend.async(foreign, callback)]).toEqual([
      9n,
      9n,
    ]);
  }
});

test("a scope holds across await, and concurrent tasks keep their own", async () => {
  const task = (handle, delay) =>
    withStream(streamOn("cuda:1", handle), async () => {
      await setTimeout(delay);
      const before = probe.stream(on("cuda:1"));
      const inCallback = await probe.apply.async(() => probe.stream(on("cuda:1")));
      return [
        before,
        await probe.stream.async(on("cuda:1")),
        Number(inCallback),
        Stream.current("cuda:1").handle,
      ];
    });
  expect(await Promise.all([task(4, 10), task(5, 1)])).toEqual([
    [4, 4, 4, 4n],
    [5, 5, 5, 5n],
  ]);
  expect(await probe.stream.async(on("cuda:1"))).toBe(0);
});

test("a scope follows the async context within one turn too", async () => {
  await setTimeout(0);
  const seen = () => probe.stream(on("cuda:1"));
  const bound = withStream(streamOn("cuda:1", 4), () => AsyncResource.bind(seen));
  const inner = () => withStream(streamOn("cuda:1", 6), seen);
  const within = () => [seen(), bound(), seen(), inner(), seen()];
  expect([seen(), withStream(streamOn("cuda:1", 5), within), seen()]).toEqual([
    0,
    [5, 4, 5, 6, 5],
    0,
  ]);
});

test("asynchronous calls on one stream run in the order they were made", async () => {
  const tickets = await withStream(streamOn("cuda:0", 4), () =>
    Promise.all([30, 0, 10, 0].map((delay) => probe.takeTicket.async(delay))),
  );
  expect(tickets).toEqual(tickets.toSorted((a, b) => a - b));
});

test("the 0 of __cuda_stream__ is a version, never a device", () => {
  const foreign = { __cuda_stream__: () => [0, 0x99n] };
  expect(withStream(Stream.from(foreign, "cuda:3"), streams)).toEqual([0, 0, 0, 0x99]);
  expect(streamOn("cuda:3", 0x99).__cuda_stream__()).toEqual([0, 0x99n]);
  expect(() => Stream.from({ __cuda_stream__: () => [1, 0x99n] }, "cuda:1")).toThrow(
    "protocol version 0",
  );
  expect(() => withStream({ __cuda_stream__: () => [0, 0n] }, streams)).toThrow(
    "Cannot tell the device",
  );
});

test.skipIf(cuda.isAvailable())(
  "without a driver, a foreign stream's device is not guessed",
  async () => {
    expect(() => withStream({ __cuda_stream__: () => [0, 0x99n] }, streams)).toThrow(
      "no CUDA driver to ask",
    );
    expect(() => new Stream("cuda:0")).toThrow("needs an NVIDIA GPU");
    await expect(streamOn("cuda:0", 4).synchronize()).rejects.toThrow("needs an NVIDIA GPU");
  },
);

test.each([
  ["void*", t.stream],
  ["int64_t", t.streamInt],
])("a %s stream parameter takes streams and addresses", (_, type) => {
  const echo = probe.echoAs(type);
  const given = [streamOn("cuda:1", 2n ** 47n), { __cuda_stream__: () => [0, 6n] }, 7n, 8, null];
  expect(given.map((stream) => echo(stream))).toEqual([2n ** 47n, 6n, 7n, 8n, 0n]);
  expect(() => echo({ __cuda_stream__: () => [1, 6n] })).toThrow("protocol version 0");
  expect(probe.streamsAs({ stream: type })(streamOn("cuda:1", 5))).toEqual([0, 0, 0, 0]);
});

test("random nestings of tensors choose the stream that a simple reference does", () => {
  const leaf = fc.record({
    device: fc.constantFrom("cpu", "cpu:1", "cuda_host", "cuda:0", "cuda:1", "cuda:3"),
    own: fc.integer({ min: 0, max: 99 }),
  });
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { depthSize: "small" },
      leaf,
      fc.record({
        kind: fc.constantFrom("array", "map", "record", "native"),
        children: fc.array(tie("node"), { maxLength: 4 }),
      }),
    ),
  }));
  const scope = fc.tuple(fc.constantFrom(0, 1, 3), fc.integer({ min: 100, max: 999 }));

  const build = ({ kind, children, device, own }) => {
    if (!kind) return own % 2 ? foreignOn(device, own) : on(device);
    const values = children.map(build);
    if (kind === "map") return new Map(values.entries());
    if (kind === "record")
      return Object.fromEntries(values.map((value, index) => [`k${index}`, value]));
    return kind === "native" ? List.from(values) : values;
  };
  // Inside a native container a tensor is no longer foreign, so it has no stream of its own.
  const leaves = (tree, isNative) =>
    tree.kind
      ? tree.children.flatMap((child) => leaves(child, isNative || tree.kind === "native"))
      : [{ ...tree, own: tree.own % 2 && !isNative ? tree.own : 0 }];

  fc.assert(
    fc.property(
      fc.array(node, { maxLength: 3 }),
      fc.array(scope, { maxLength: 3 }),
      (trees, scopes) => {
        const expected = [0, 0, 0, 0];
        const first = trees
          .flatMap((tree) => leaves(tree, false))
          .find(({ device }) => device.startsWith("cuda:"));
        if (first) expected[Number(first.device.slice(5))] = first.own;
        for (const [id, handle] of scopes) expected[id] = handle;
        const args = trees.map(build);
        const call = scopes.reduceRight(
          (inner, [id, handle]) =>
            () =>
              withStream(streamOn(`cuda:${id}`, handle), inner),
          () => streams(...args),
        );
        expect(call()).toEqual(expected);
      },
    ),
    { seed: 20260102, numRuns: 500 },
  );
});
