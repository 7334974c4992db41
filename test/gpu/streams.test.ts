import { setTimeout as sleep } from "node:timers/promises";
import { cuda, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { expect, it } from "vitest";
import {
  describeGpu,
  foreignStream,
  itOnHardware,
  peek,
  stall,
  tools,
  unorderedStream,
  valuesOf,
  zeros,
} from "./gpu.js";

describeGpu("devices", () => {
  itOnHardware("are listed as cudart sees them", () => {
    const [name, totalMemory, major, minor, multiprocessors] = tools.describe_device();
    const computeCapability = [major, minor];
    const expected = { device: "cuda:0", name, totalMemory, computeCapability, multiprocessors };
    expect(cuda.devices()[0]).toEqual(expected);
  });

  it("that do not exist are rejected by name", () => {
    const absent = `cuda:${cuda.devices().length}`;
    expect(() => new Stream(absent)).toThrow(`there is no ${absent}`);
    expect(() => Tensor.empty([1], "float32", absent)).toThrow(`there is no ${absent}`);
  });
});

describeGpu("streams", () => {
  it("leave the event loop free while they are waited for", async () => {
    using stream = new Stream();
    const open = stall(stream);
    const waiting = stream.synchronize().then(() => "finished");
    expect(await Promise.race([waiting, sleep(50, "a timer ran")])).toBe("a timer ran");
    expect(stream.isIdle()).toBe(false);
    open();
    await waiting;
    expect(stream.isIdle()).toBe(true);
  });

  it("stay with their own task across await", async () => {
    using stalled = new Stream();
    using free = new Stream();
    const [late, early] = [zeros(), zeros()];
    const open = stall(stalled);
    const task = (stream, tensor) =>
      withStream(stream, async () => {
        await sleep(5);
        tools.fill(tensor, 1);
      });
    await Promise.all([task(stalled, late), task(free, early)]);
    await free.synchronize();
    expect([peek(late), peek(early)]).toEqual([[0], [1]]);
    open();
    await stalled.synchronize();
    expect(peek(late)).toEqual([1]);
  });

  it("are not handed out again while they have work", () => {
    const first = new Stream();
    const { handle } = first;
    stall(first);
    first.dispose();
    using second = new Stream();
    expect(second.handle).not.toBe(handle);
  });

  it("of another library have their device looked up", () => {
    const foreign = foreignStream();
    expect(Stream.from(foreign).device).toBe("cuda:0");
    expect(withStream(foreign, () => Stream.current().handle)).toBe(foreign.handle);
    expect(() => Stream.from({ __cuda_stream__: () => [0, 0n] })).toThrow("Cannot tell the device");
  });

  it.for([
    ["a scope", (tensor, stream) => withStream(stream, () => tools.fill(tensor, 1))],
    ["a parameter", (tensor, stream) => tools.fill_on(tensor, 1, stream)],
    [
      "a foreign tensor",
      (tensor, { handle }) =>
        tools.fill({ __tvm_ffi_object__: () => tensor, __tvm_ffi_env_stream__: () => handle }, 1),
    ],
  ])("of another library get the work that %s gives them", async ([, fill]) => {
    const [foreign, tensor] = [foreignStream(), zeros()];
    const open = stall(foreign);
    fill(tensor, foreign);
    expect(peek(tensor)).toEqual([0]);
    open();
    await Stream.from(foreign).synchronize();
    expect(peek(tensor)).toEqual([1]);
    tools.destroy_stream(foreign.handle);
  });
});

describeGpu("events", () => {
  itOnHardware("time the work between them", async () => {
    using stream = new Stream();
    using start = stream.record();
    withStream(stream, () => tools.stall_for(40));
    using end = stream.record();
    await end.synchronize();
    expect(end.millisecondsSince(start)).toBeGreaterThan(39);
    expect(start.millisecondsSince(end)).toBe(-end.millisecondsSince(start));
  });

  itOnHardware("say when they have not been reached", async () => {
    using stream = new Stream();
    using start = stream.record();
    const open = stall(stream);
    using end = stream.record();
    expect(end.isDone()).toBe(false);
    expect(() => end.millisecondsSince(start)).toThrow("CUDA_ERROR_NOT_READY");
    open();
    await end.synchronize();
    expect(end.isDone()).toBe(true);
  });

  it.for([
    ["an event", (producer) => producer.record({ timing: false })],
    ["another stream", (producer) => producer],
  ])("let a stream wait for %s", async ([, awaited]) => {
    using producer = unorderedStream();
    using consumer = unorderedStream();
    const number = zeros(1);
    const open = stall(producer);
    withStream(producer, () => tools.append_later(number, 1, 0));
    consumer.waitFor(awaited(producer));
    withStream(consumer, () => tools.append_later(number, 2, 0));
    await sleep(20);
    open();
    await consumer.synchronize();
    expect(peek(number)).toEqual([12]);
  });
});

describeGpu("asynchronous calls", () => {
  it("on one stream run in order, and before a later synchronize", async () => {
    using stream = new Stream();
    const number = zeros(1);
    const calls = withStream(stream, () =>
      [60, 30, 0].map((delay, index) => tools.append_later.async(number, index + 1, delay)),
    );
    await stream.synchronize();
    expect(peek(number)).toEqual([123]);
    await Promise.all(calls);
  });

  it("on different streams do not wait for each other", async () => {
    using stalled = new Stream();
    const tensor = zeros();
    const open = stall(stalled);
    const waiting = stalled.synchronize();
    await withStream(new Stream(), () => tools.fill.async(tensor, 1));
    expect(stalled.isIdle()).toBe(false);
    open();
    await waiting;
  });

  it("keep a disposed argument until their kernel has run", async () => {
    const doomed = zeros(1);
    const call = tools.append_later.async(doomed, 7, 30);
    doomed.dispose();
    const next = zeros(1);
    await call;
    expect(valuesOf(next)).toEqual([0]);
  });

  it("allocate on their thread, and reject when that fails", async () => {
    expect((await tools.allocate.async(64)).device).toBe("cuda:0");
    await expect(tools.allocate.async(2 ** 40)).rejects.toMatchObject({ kind: "MemoryError" });
  });
});
