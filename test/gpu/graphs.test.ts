import { cuda, Graph, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { expect, it } from "vitest";
import {
  describeGpu,
  foreignStream,
  peek,
  stall,
  tools,
  unorderedStream,
  valuesOf,
  zeros,
} from "./gpu.js";

const ones = () => Tensor.from(new Float32Array(4).fill(1)).to("cuda");

function usedMemory() {
  cuda.trimMemory();
  return cuda.memoryInfo().used;
}

describeGpu("graphs", () => {
  it("replay three calls, on any stream, with the tensors' present values", async () => {
    using stream = new Stream();
    using x = ones();
    using y = zeros();
    using graph = Graph.capture(stream, () => {
      for (let call = 0; call < 3; call++) tools.mix(y, x);
    });
    await stream.synchronize();
    expect(valuesOf(y)).toEqual([0]);
    graph.replay(stream);
    await stream.synchronize();
    expect(valuesOf(y)).toEqual([13]);
    tools.fill(x, 2);
    graph.replay();
    expect(valuesOf(y)).toEqual([27 * 13 + 2 * 13]);
  });

  it("keep their tensors until they are disposed of and have run", async () => {
    using stream = new Stream();
    using y = zeros();
    const before = usedMemory();
    const x = ones();
    const graph = Graph.capture(stream, () => tools.mix(y, x));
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
    expect(valuesOf(y)).toEqual([4]);
    overwriter.dispose();
    expect(usedMemory()).toBe(before);
  });

  it("take in allocations, zeroing and queued copies", async () => {
    using stream = new Stream();
    using x = ones();
    using result = zeros(4, "cuda_host");
    using graph = Graph.capture(stream, () => {
      using sum = zeros();
      tools.mix(sum, x);
      result.enqueueCopyFrom(sum);
    });
    using bystander = ones();
    withStream(stream, () => [graph.replay(), graph.replay()]);
    await stream.synchronize();
    expect([valuesOf(result), valuesOf(bystander)]).toEqual([[1], [1]]);
  });

  it.for([
    ["throws", () => tools.allocate(2 ** 50), "OUT_OF_MEMORY"],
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

  it.for([
    ["our stream", () => new Stream()],
    ["a non-blocking foreign stream", foreignStream],
  ])("on %s reject a kernel that goes to the default stream", ([, makeStream]) => {
    const [stream, x, y] = [makeStream(), ones(), zeros()];
    expect(() => Graph.capture(stream, () => tools.mix_on_default(y, x))).toThrow("CUDA error 906");
    const ignoresError = () => expect(() => tools.mix_on_default(y, x)).toThrow();
    expect(() => Graph.capture(stream, ignoresError)).toThrow("on the default stream");
    expect(valuesOf(y)).toEqual([0]);
    Graph.capture(stream, () => tools.mix(y, x)).replay();
    expect(valuesOf(y)).toEqual([1]);
  });

  it("take no memory that earlier work on their stream may still use", () => {
    withStream(new Stream(), () => {
      stall(Stream.current());
      const earlier = tools.fill_scratch(555, 7);
      Graph.capture(Stream.current(), () => expect(tools.fill_scratch(555, 1)).not.toBe(earlier));
    });
  });

  it("let other tensors be disposed of, and read, during the capture", () => {
    const [stream, other, doomed, read, y] = [
      new Stream(),
      new Stream(),
      zeros(),
      zeros(),
      zeros(),
    ];
    tools.fill(read, 5);
    withStream(other, () => tools.fill(doomed, 1));
    using graph = Graph.capture(stream, () => {
      tools.fill(y, 2);
      doomed.dispose();
      expect(withStream(other, () => valuesOf(read))).toEqual([5]);
    });
    graph.replay();
    expect(valuesOf(y)).toEqual([2]);
  });

  it("and events are equal only to themselves, and say what they are", () => {
    const stream = new Stream();
    for (const [kind, make] of [
      ["Graph", () => Graph.capture(stream, () => {})],
      ["Event", () => stream.record()],
    ]) {
      const [one, other] = [make(), make()];
      expect(one).not.toEqual(other);
      expect([String(one), JSON.stringify(one)]).toEqual([
        `${kind}(device=cuda:0)`,
        `"${kind}(device=cuda:0)"`,
      ]);
      expect(() => structuredClone(one)).toThrow("cloned");
    }
  });

  it("cannot be captured on the default stream", () => {
    expect(() => Graph.capture(Stream.default(), () => {})).toThrow("CUDA_ERROR_STREAM_CAPTURE");
  });
});

describeGpu("a library's own capture", () => {
  const streams = [
    ["our stream", () => new Stream()],
    ["a foreign stream", foreignStream],
  ];

  it.for(streams)("on %s survives a dispose, which frees nothing early", ([, makeStream]) => {
    const [stalled, doomed, y] = [unorderedStream(), zeros(777), zeros()];
    const { data } = doomed;
    const open = stall(stalled);
    tools.fill_on(doomed, 7, stalled);
    withStream(makeStream(), () => {
      const graph = tools.capture(() => {
        tools.fill(y, 2);
        doomed.dispose();
        expect(Tensor.empty([777], "float32", "cuda").data).not.toBe(data);
      });
      open();
      expect(peek(y)).toEqual([0]);
      tools.launch_graph(graph);
      tools.destroy_graph(graph);
      expect(valuesOf(y)).toEqual([2]);
    });
  });

  it.for(streams)("on %s can allocate, and its graph keeps that memory", ([, makeStream]) => {
    withStream(makeStream(), () => {
      let scratch;
      const graph = tools.capture(() => void (scratch = tools.fill_scratch(4321, 7)));
      Stream.current().synchronizeSync();
      using bystander = zeros(4321);
      tools.launch_graph(graph);
      expect([bystander.data === scratch, valuesOf(bystander)]).toEqual([false, [0]]);
      tools.destroy_graph(graph);
    });
  });

  it("takes a tensor that another stream is still writing", () => {
    const [x, y] = [zeros(), zeros()];
    withStream(new Stream(), () => [tools.stall_for(30), tools.fill(x, 7)]);
    withStream(new Stream(), () => {
      const graph = tools.capture(() => tools.mix(y, x));
      tools.launch_graph(graph);
      expect(valuesOf(y)).toEqual([7]);
      tools.destroy_graph(graph);
    });
  });
});
