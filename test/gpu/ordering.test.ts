import { inspect } from "node:util";
import { Dict, Graph, List, Stream, Tensor, withStream } from "@ffi-gen/runtime";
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

/** Runs `body` on the stream, behind a kernel that takes a while. */
function slowly(stream, body) {
  return withStream(stream, () => {
    tools.stall_for(30);
    return body();
  });
}

const writeSeven = (stream, tensor) => slowly(stream, () => tools.fill(tensor, 7));

/** Reads through a kernel on the stream. */
function readOn(stream, tensor) {
  const result = zeros(tensor.size);
  withStream(stream, () => tools.mix(result, tensor));
  return result;
}

const STREAMS = {
  ours: () => new Stream(),
  foreign: foreignStream,
  default: () => Stream.default(),
  "per-thread": () => Stream.fromHandle(2, "cuda"),
};
const PAIRS = Object.keys(STREAMS).flatMap((first) =>
  Object.keys(STREAMS).map((second) => [first, second]),
);

describeGpu("a slow kernel's 7 is seen", () => {
  it("1. by a read in the same scope", () => {
    const [stream, tensor] = [new Stream(), zeros()];
    expect(withStream(stream, () => (writeSeven(stream, tensor), valuesOf(tensor)))).toEqual([7]);
  });

  it("2. by toTypedArray and console.log after the scope", () => {
    const [read, logged] = [zeros(), zeros()];
    writeSeven(new Stream(), read);
    expect(valuesOf(read)).toEqual([7]);
    writeSeven(new Stream(), logged);
    expect(inspect(logged)).toContain("[7, 7, 7, 7]");
  });

  it("3. by toAsync", async () => {
    const tensor = zeros();
    writeSeven(new Stream(), tensor);
    expect(valuesOf(await tensor.toAsync("cpu"))).toEqual([7]);
  });

  it("4. through a view", () => {
    const tensor = zeros(8);
    writeSeven(new Stream(), tensor.slice(0, 2));
    expect(valuesOf(tensor.reshape([2, 4]).select(0, 1))).toEqual([7]);
  });

  it.for(PAIRS)("5 and 6. from the %s stream on the %s stream", ([first, second]) => {
    const tensor = zeros();
    writeSeven(STREAMS[first](), tensor);
    expect(valuesOf(readOn(STREAMS[second](), tensor))).toEqual([7]);
  });

  it("7. after synchronize, when it went to the default stream", async () => {
    const [stream, tensor] = [new Stream(), zeros()];
    withStream(stream, () => tools.fill_slowly_on_default(tensor, 7));
    await stream.synchronize();
    expect(peek(tensor)).toEqual([7]);
  });

  it("8. by a kernel that goes to the default stream", () => {
    const [stream, tensor, result] = [new Stream(), zeros(), zeros()];
    writeSeven(stream, tensor);
    withStream(stream, () => tools.mix_on_default(result, tensor));
    expect(valuesOf(result)).toEqual([7]);
  });

  it.for([
    ["a stream parameter", (tensor, stream) => tools.fill_on(tensor, 7, stream)],
    ["nested arrays", (tensor) => tools.fill_nested({ a: [], b: [zeros(), tensor] }, 7)],
    ["live containers", (tensor) => tools.fill_nested(Dict.from({ a: List.from([tensor]) }), 7)],
    [
      "an object's field",
      (tensor) =>
        tools.fill_held(
          withStream(new Stream(), () => tools.hold(tensor)),
          7,
        ),
    ],
    [
      "a field of an object's field",
      (tensor) =>
        tools.fill_owned(
          withStream(new Stream(), () => tools.own(tools.hold(tensor))),
          7,
        ),
    ],
    ["DLPack", (tensor) => tools.fill({ __dlpack__: () => tensor.__dlpack__() }, 7)],
    [
      "its address",
      ({ data }) =>
        tools.fill(Tensor.fromPointer({ data, shape: [4], dtype: "float32", device: "cuda" }), 7),
    ],
    [
      "a call whose callback reads it first",
      (tensor) => tools.fill_after(tensor, () => void readOn(new Stream(), tensor), 7),
    ],
  ])("when it gets its tensor through %s", ([, write]) => {
    const [stream, tensor] = [new Stream(), zeros()];
    slowly(stream, () => write(tensor, stream));
    expect(valuesOf(readOn(new Stream(), tensor))).toEqual([7]);
  });

  it.for([
    ["returns", () => tools.filled(4, 7)],
    ["allocates itself", () => tools.filled_in_own_memory(4, 7)],
    ["adds to a List", (list = List.from([])) => (tools.push_filled(list, 7), list.get(0))],
    [
      "passes to a callback",
      (kept) => (tools.pass_filled((tensor) => void (kept = tensor), 7), kept),
    ],
  ])("in a tensor that the callee %s", ([, make]) => {
    // Not left to the collector: cudaFree would wait for a later test's stalled stream.
    using tensor = slowly(new Stream(), make);
    using view = tensor.slice(0, 1);
    expect(valuesOf(view)).toEqual([7]);
  });

  it("when another library's stream writes it", () => {
    const [producer, tensor] = [foreignStream(), zeros()];
    slowly(producer, () => tools.fill_address(tensor.data, 4, 7));
    const foreign = {
      __tvm_ffi_object__: () => tensor,
      __tvm_ffi_env_stream__: () => producer.handle,
    };
    expect(valuesOf(readOn(new Stream(), Tensor.from(foreign)))).toEqual([7]);
  });

  it("when a graph writes it, and by a graph", () => {
    const [tensor, result] = [zeros(), zeros()];
    using writer = Graph.capture(new Stream(), () => tools.fill(tensor, 7));
    using reader = Graph.capture(new Stream(), () => tools.mix(result, tensor));
    slowly(new Stream(), () => writer.replay());
    reader.replay(new Stream());
    expect(valuesOf(result)).toEqual([7]);
  });

  it("after awaiting the per-thread stream", async () => {
    const [stream, tensor] = [Stream.fromHandle(2, "cuda"), zeros()];
    writeSeven(stream, tensor);
    await stream.synchronize();
    expect(peek(tensor)).toEqual([7]);
  });

  it("when an asynchronous call on the per-thread stream writes it", async () => {
    const [stream, tensor] = [Stream.fromHandle(2, "cuda"), zeros()];
    await withStream(stream, () =>
      Promise.all([tools.stall_for.async(30), tools.fill.async(tensor, 7)]),
    );
    stream.synchronizeSync();
    expect(peek(tensor)).toEqual([7]);
  });
});

describeGpu("program order", () => {
  it.for([
    ["a plain tensor", (tensor) => tensor],
    ["a read-only view", (tensor) => tensor.readOnly()],
  ])("makes a write wait for earlier reads of %s", ([, viewOf]) => {
    const tensor = Tensor.from([1, 1, 1, 1]).to("cuda");
    const results = [new Stream(), new Stream()].map((stream) =>
      slowly(stream, () => readOn(stream, viewOf(tensor))),
    );
    withStream(new Stream(), () => tools.fill(tensor, 2));
    expect([tensor, ...results].map(valuesOf)).toEqual([[2], [1], [1]]);
  });

  it("makes a read-only view wait for an earlier write, on every stream", () => {
    const tensor = zeros();
    writeSeven(new Stream(), tensor);
    const results = [new Stream(), new Stream()].map((stream) => readOn(stream, tensor.readOnly()));
    expect(results.reverse().map(valuesOf)).toEqual([[7], [7]]);
  });

  it.for([
    ["toTypedArray", (pinned) => pinned.toTypedArray()[0]],
    ["a host copy", (pinned) => pinned.to("cpu").toArray()[0]],
    ["astype", (pinned) => pinned.astype("int32").toArray()[0]],
    ["a host function", (pinned) => tools.first_on_host(pinned)],
    ["a host function that gets its typed array", (_, array) => tools.first_on_host(array)],
  ])("holds for pinned memory that is read by %s", ([, read]) => {
    const [stream, source, pinned] = [new Stream(), zeros(), zeros(4, "cuda_host")];
    const array = pinned.asTypedArray();
    writeSeven(stream, source);
    withStream(stream, () => pinned.enqueueCopyFrom(source));
    expect(read(pinned, array)).toBe(7);
  });

  it.for([
    ["asTypedArray", (pinned) => pinned.asTypedArray().fill(2)],
    ["copyFrom", (pinned) => pinned.copyFrom(new Float32Array(4).fill(2))],
  ])("holds for pinned memory that is written by %s", ([, write]) => {
    const [target, pinned] = [zeros(), Tensor.from([1, 1, 1, 1]).to("cuda_host")];
    slowly(new Stream(), () => target.enqueueCopyFrom(pinned));
    write(pinned);
    expect(valuesOf(target)).toEqual([1]);
  });

  it("holds among asynchronous calls on different streams", async () => {
    const number = zeros(1);
    const calls = [40, 20, 0].map((delay, index) =>
      withStream(new Stream(), () => tools.append_later.async(number, index + 1, delay)),
    );
    expect(valuesOf(await number.readOnly().toAsync("cpu"))).toEqual([123]);
    await Promise.all(calls);
  });

  it("holds between a copy that is not yet awaited and a later call", async () => {
    const [source, target] = [zeros(), zeros()];
    writeSeven(new Stream(), source);
    const reading = source.toAsync("cpu");
    const writing = target.copyFromAsync(new Float32Array(4).fill(5));
    withStream(new Stream(), () => tools.fill(source, 8));
    expect(valuesOf(readOn(new Stream(), target))).toEqual([5]);
    expect([valuesOf(await reading), valuesOf(source)]).toEqual([[7], [8]]);
    await writing;
  });

  it("leaves a copy behind a call with a callback, rather than deadlock", async () => {
    const tensor = zeros();
    const calls = [tools.call_with.async(tensor, () => {}), tensor.toAsync("cpu")];
    expect(valuesOf(tensor)).toEqual([0]);
    await Promise.all(calls);
  });

  it.for([1, 2, 3, 4, 5, 6])("makes random program %i give its one-stream result", async (seed) => {
    const one = new Stream();
    const several = [...Object.values(STREAMS).map((make) => make()), new Stream(), new Stream()];
    expect(await runRandomProgram(seed, several)).toEqual(await runRandomProgram(seed, [one]));
  });
});

/** All the values that the program reads. */
async function runRandomProgram(seed, streams) {
  let state = seed;
  const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
  const pick = (choices) => choices[below(choices.length)];
  const allocate = () => zeros(8, pick(["cuda", "cuda", "cuda", "cuda_host"]));
  const tensors = Array.from({ length: 6 }, allocate);
  const half = () => pick(tensors).reshape([2, 4]).select(0, below(2));
  const reads = [];
  const steps = [
    () => tools.stall_for(below(3)),
    () => tools.fill(half(), below(1000)),
    () => tools.mix(half(), half()),
    () => tools.mix(half(), half().readOnly()),
    () => tools.mix(half(), tools.filled(4, below(1000))),
    () => half().enqueueCopyFrom(half()),
    () => half().copyFrom(Float32Array.from({ length: 4 }, () => below(1000))),
    () => reads.push(half().toArray()),
    () =>
      reads.push(
        half()
          .toAsync("cpu")
          .then((copy) => copy.toArray()),
      ),
    () => {
      using scratch = Tensor.empty([4], "float32", "cuda");
      tools.mix(half(), scratch.enqueueCopyFrom(half()));
    },
    () => tensors.splice(below(tensors.length), 1, allocate())[0].dispose(),
  ];
  for (let count = 0; count < 600; count++) withStream(pick(streams), pick(steps));
  return Promise.all([...reads, ...tensors.map((tensor) => tensor.toArray())]);
}

describeGpu("a stream overlaps a stalled one", () => {
  const weights = () => Tensor.from([3, 3, 3, 3]).to("cuda");

  it.for([
    ["touches other tensors", () => [weights(), weights()]],
    ["shares a read-only view", (view = weights().readOnly()) => [view, view]],
    [
      "shares a read-only view that the default stream wrote",
      (view = tools.filled(4, 3).readOnly()) => [view, view],
    ],
  ])("when it %s", async ([, makeInputs]) => {
    const [stalled, free] = [new Stream(), new Stream()];
    const [late, early] = makeInputs();
    const open = stall(stalled);
    const results = [readOn(stalled, late), readOn(free, early)];
    // None of these may put anything into the default stream, which would join the two.
    List.from([late, results[0].slice(0, 1)]).push(results[0]);
    for (const device of ["cuda", "cuda_host"]) weights().to(device).dispose();
    await free.synchronize();
    await Stream.default().synchronize();
    expect([valuesOf(results[1]), peek(results[0]), stalled.isIdle()]).toEqual([[3], [0], false]);
    open();
    expect(valuesOf(results[0])).toEqual([3]);
  });

  it("when it is unordered, whatever it shares", () => {
    const [stalled, tensor, result] = [new Stream(), zeros(), zeros()];
    stall(stalled);
    withStream(stalled, () => tools.fill(tensor, 7));
    withStream(unorderedStream(), () => {
      tools.mix(result, tensor);
      expect(valuesOf(result)).toEqual([0]);
    });
  });

  it("when that one is unordered", () => {
    const [stalled, tensor] = [unorderedStream(), zeros()];
    stall(stalled);
    withStream(stalled, () => tools.fill(tensor, 7));
    expect(valuesOf(readOn(Stream.default(), tensor))).toEqual([0]);
  });

  it("when their asynchronous calls share a read-only view", async () => {
    const [stalled, view] = [new Stream(), weights().readOnly()];
    const open = stall(stalled);
    const blocked = withStream(stalled, () => view.toAsync("cpu"));
    expect(valuesOf(await withStream(new Stream(), () => view.toAsync("cpu")))).toEqual([3]);
    expect(stalled.isIdle()).toBe(false);
    open();
    await blocked;
  });
});
