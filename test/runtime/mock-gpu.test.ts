// The GPU tests on a mock driver, and what only a mock can show: several GPUs, one without memory
// pools, and how many events are recorded.
import { cuda, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { expect, it } from "vitest";
import { describeGpu, stall, tools, useMockDriver, valuesOf, zeros } from "../gpu/gpu.js";

useMockDriver();
for (const suite of ["ordering", "streams", "memory", "copies", "graphs", "process"]) {
  await import(`../gpu/${suite}.test.ts`);
}

function eventsDuring(body) {
  const before = tools.recorded_events();
  body();
  return tools.recorded_events() - before;
}

describeGpu("events are recorded", () => {
  it.for([
    ["ours", () => new Stream()],
    ["the default", () => Stream.default()],
  ])("never, while one stream, %s, allocates, launches and disposes", ([, makeStream]) => {
    const round = () => {
      using tensor = zeros();
      using copy = Tensor.empty([4], "float32", "cuda");
      tools.fill_scratch(100, 1);
      tools.mix(copy.enqueueCopyFrom(tensor), tensor);
    };
    cuda.trimMemory();
    withStream(makeStream(), () => {
      round();
      expect(eventsDuring(() => Array.from({ length: 100 }, round))).toBe(0);
    });
  });

  it("once for a change of stream, however many tensors move", () => {
    const [first, second, a, b] = [new Stream(), new Stream(), zeros(), zeros()];
    withStream(first, () => tools.mix(a, b));
    expect(eventsDuring(() => withStream(second, () => [tools.mix(a, b), tools.mix(b, a)]))).toBe(
      1,
    );
  });
});

describeGpu("a failed event query", () => {
  it("does not count as finished work", () => {
    const [stream, tensor] = [new Stream(), zeros(12345)];
    const { data } = tensor;
    stall(stream);
    tools.fill_on(tensor, 7, stream);
    tools.fail_queries(900);
    try {
      tensor.dispose();
      expect(zeros(12345).data).not.toBe(data);
    } finally {
      tools.fail_queries(0);
    }
  });
});

describeGpu("several GPUs", () => {
  const counting = () =>
    Tensor.from([
      [1, 2, 3],
      [4, 5, 6],
    ]);

  it.for([
    ["cuda:0", "cuda:1"],
    ["cuda:1", "cuda:0"],
    ["cuda:1", "cuda:2"],
    ["cuda:2", "cuda:0"],
  ])("copy from %s to %s in any layout", async ([from, to]) => {
    const source = counting().to(from);
    expect(source.to(to).toArray()).toEqual(counting().toArray());
    const target = Tensor.zeros([2, 3], "float32", to);
    await target.transpose().copyFromAsync(source.transpose());
    expect([target.device, target.toArray()]).toEqual([to, counting().toArray()]);
    const nibbles = Tensor.from([1, 2, 3, 4], "uint4").to(to);
    nibbles.slice(0, 0, 3).enqueueCopyFrom(Tensor.from([7, 8, 9], "uint4").to(from));
    expect(nibbles.toArray()).toEqual([7, 8, 9, 4]);
  });

  it("order a copy after a write, and before the next, on the other GPU", () => {
    const [source, target] = [zeros(4, "cuda:1"), zeros(4, "cuda:0")];
    withStream(new Stream("cuda:1"), () => tools.fill(source, 7));
    withStream(new Stream("cuda:0"), () => target.enqueueCopyFrom(source));
    withStream(new Stream("cuda:1"), () => tools.fill(source, 8));
    expect([valuesOf(source), valuesOf(target)]).toEqual([[8], [7]]);
  });

  it("tell which of them a foreign stream belongs to", () => {
    const { handle } = new Stream("cuda:1");
    expect(Stream.from({ __cuda_stream__: () => [0, handle] }).device).toBe("cuda:1");
  });

  it("allocate plainly on one that has no memory pools", () => {
    const before = (cuda.trimMemory("cuda:2"), cuda.memoryInfo("cuda:2"));
    const tensor = zeros(1024, "cuda:2");
    withStream(new Stream("cuda:2"), () => tools.fill(tensor, 7));
    expect(valuesOf(tensor)).toEqual([7]);
    const grown = { used: before.used + 4096, reserved: before.reserved + 4096 };
    expect(cuda.memoryInfo("cuda:2")).toMatchObject(grown);
    tensor.dispose();
    cuda.trimMemory("cuda:2");
    expect(cuda.memoryInfo("cuda:2")).toEqual(before);
  });
});
