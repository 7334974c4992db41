import { cuda, Graph, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { beforeAll, expect, it } from "vitest";
import { axpy } from "../../generated/axpy/index.js";
import { describeGpu, loadSample, stall, tools, valuesOf, zeros } from "./gpu.js";

const ones = () => Tensor.from(new Float32Array(4).fill(1)).to("cuda");

function usedMemory() {
  cuda.trimMemory();
  return cuda.memoryInfo().used;
}

describeGpu("graphs", () => {
  beforeAll(() => loadSample("axpy"));

  it("replay ten calls, on any stream, with the tensors' present values", async () => {
    using stream = new Stream();
    using x = ones();
    using y = zeros();
    using graph = Graph.capture(stream, () => {
      for (let a = 1; a <= 10; a++) axpy(a, x, y);
    });
    await stream.synchronize();
    expect(valuesOf(y)).toEqual([0]);
    graph.replay(stream);
    await stream.synchronize();
    expect(valuesOf(y)).toEqual([55]);
    tools.fill(x, 2);
    graph.replay();
    expect(valuesOf(y)).toEqual([165]);
  });

  it("keep their tensors until they are disposed of and have run", async () => {
    using stream = new Stream();
    using y = zeros();
    const before = usedMemory();
    const x = ones();
    const graph = Graph.capture(stream, () => axpy(3, x, y));
    x.dispose();
    expect(usedMemory()).toBeGreaterThan(before);
    graph.replay(stream);
    await stream.synchronize();

    const open = stall(stream);
    graph.replay(stream);
    graph.dispose();
    const overwriter = zeros();
    open();
    await stream.synchronize();
    expect(valuesOf(y)).toEqual([6]);
    overwriter.dispose();
    expect(usedMemory()).toBe(before);
  });

  it("take in allocations, zeroing and queued copies", async () => {
    using stream = new Stream();
    using x = ones();
    using result = zeros(4, "cuda_host");
    using graph = Graph.capture(stream, () => {
      using sum = zeros();
      axpy(5, x, sum);
      result.enqueueCopyFrom(sum);
    });
    using bystander = ones();
    withStream(stream, () => [graph.replay(), graph.replay()]);
    await stream.synchronize();
    expect([valuesOf(result), valuesOf(bystander)]).toEqual([[5], [1]]);
  });

  it.for([
    ["throws", () => axpy(1, zeros(1), zeros(2)), "y has a shape"],
    ["waits for the GPU", () => valuesOf(zeros()), "CUDA_ERROR_STREAM_CAPTURE"],
    ["is async", async () => {}, "must not be async"],
    ["captures too", () => Graph.capture(new Stream(), () => {}), "being captured already"],
  ])("leave the stream usable after a body that %s", ([, body, message]) => {
    using stream = new Stream();
    expect(() => Graph.capture(stream, body)).toThrow(message);
    withStream(stream, () => {
      using tensor = zeros();
      tools.fill(tensor, 1);
      expect(valuesOf(tensor)).toEqual([1]);
    });
  });

  it("cannot be captured on the default stream", () => {
    expect(() => Graph.capture(Stream.default(), () => {})).toThrow("CUDA_ERROR_STREAM_CAPTURE");
  });
});
