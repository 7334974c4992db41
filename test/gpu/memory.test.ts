import { cuda, liveNativeObjects, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { beforeEach, expect, it } from "vitest";
import {
  describeGpu,
  foreignStream,
  isMock,
  stall,
  tools,
  unorderedStream,
  valuesOf,
  zeros,
} from "./gpu.js";

const LENGTH = 1 << 16;
const MIB = 2 ** 20;

/** Allocates while a write to `address` is held up, and expects none of it to get that write. */
function expectNoReuse(address, open, device = "cuda") {
  const later = Array.from({ length: 16 }, () => zeros(LENGTH, device));
  expect(later.map(({ data }) => data)).not.toContain(address);
  open();
  tools.synchronize_device();
  expect(later.flatMap(valuesOf)).toEqual(later.map(() => 0));
  for (const tensor of later) tensor.dispose();
}

/** Queues a write with `fill`, disposes of the tensor, and gives its address. */
function abandon(fill, device = "cuda") {
  using tensor = zeros(LENGTH, device);
  fill(tensor);
  return tensor.data;
}

describeGpu("device memory", () => {
  beforeEach(() => cuda.trimMemory());

  it.for(["cuda", "cuda_host"])("on %s is reused once no work needs it", (device) => {
    const address = abandon((tensor) => tools.fill(tensor, 7), device);
    tools.synchronize_device();
    using next = zeros(LENGTH, device);
    expect([next.data, valuesOf(next)]).toEqual([address, [0]]);
  });

  it.for([
    ["our own stream", () => new Stream(), "cuda"],
    ["a foreign stream", foreignStream, "cuda"],
    ["the default stream", () => Stream.default(), "cuda"],
    ["a stream, when pinned,", () => new Stream(), "cuda_host"],
  ])("is not reused while %s may touch it", ([, makeStream, device]) => {
    const stream = makeStream();
    const open = stall(stream);
    const address = abandon((tensor) => withStream(stream, () => tools.fill(tensor, 7)), device);
    withStream(unorderedStream(), () => expectNoReuse(address, open, device));
  });

  it.for([
    ["our own stream", () => new Stream()],
    ["an unordered stream", unorderedStream],
    ["the default stream", () => Stream.default()],
  ])("is reused at once on %s, if no other has used it", ([, makeStream]) => {
    const stream = makeStream();
    const [open, result] = [stall(stream), zeros(LENGTH)];
    withStream(stream, () => {
      const address = abandon((tensor) => tools.fill(tensor, 7));
      using next = zeros(LENGTH);
      tools.mix(result, next);
      expect([next.data, stream.isIdle()]).toEqual([address, false]);
      open();
      expect(valuesOf(result)).toEqual([0]);
    });
  });

  it.for([
    ["another stream", () => new Stream()],
    ["an unordered stream", unorderedStream],
  ])("that is reused at once is still safe on %s", ([, makeStream]) => {
    const next = withStream(new Stream(), () => {
      tools.stall_for(30);
      const address = abandon((tensor) => tools.fill(tensor, 7));
      const reused = Tensor.empty([LENGTH], "float32", "cuda");
      expect(reused.data).toBe(address);
      return reused;
    });
    const other = makeStream();
    withStream(other, () => tools.fill(next, 1));
    other.synchronizeSync();
    tools.synchronize_device();
    expect(valuesOf(next)).toEqual([1]);
  });

  it("waits for a stream that was given as a parameter, and then destroyed", () => {
    const stream = foreignStream();
    const open = stall(stream);
    const address = abandon((tensor) => {
      tools.fill_on(tensor, 7, stream.handle);
      tools.destroy_stream(stream.handle);
    });
    expectNoReuse(address, open);
  });

  it("waits for the slower of two streams", () => {
    using slow = unorderedStream();
    const open = stall(slow);
    const address = abandon((tensor) => {
      tools.fill_on(tensor, 7, slow);
      withStream(new Stream(), () => expect(valuesOf(tensor)).toEqual([0]));
    });
    expectNoReuse(address, open);
  });

  it("waits for a call that knew only the address", () => {
    using stream = new Stream();
    const open = stall(stream);
    const fill = ({ data }) => withStream(stream, () => tools.fill_address(data, LENGTH, 7));
    expectNoReuse(abandon(fill), open);
  });

  it("waits when the callee allocated and dropped it", () => {
    using stream = new Stream();
    const open = stall(stream);
    expectNoReuse(
      withStream(stream, () => tools.fill_scratch(LENGTH, 7)),
      open,
    );
  });

  it("is allocated, zeroed and disposed of without waiting for a busy stream", () => {
    using stream = new Stream();
    stall(stream);
    for (const device of ["cuda", "cuda_host"]) zeros(LENGTH, device).dispose();
    expect(stream.isIdle()).toBe(false);
  });

  it("comes from the pool when the callee allocates", () => {
    const { used } = cuda.memoryInfo();
    const tensor = tools.allocate(8 * MIB);
    expect(cuda.memoryInfo().used).toBe(used + 8 * MIB);
    tensor.dispose();
    cuda.trimMemory();
    expect(cuda.memoryInfo().used).toBe(used);
  });

  it("runs out with an error that gives the sizes, and then works on", () => {
    const { total } = cuda.memoryInfo();
    const message = expect.stringMatching(
      `allocate ${2 * total} bytes on cuda:0. \\d+ of ${total}`,
    );
    const failure = expect.objectContaining({ kind: "MemoryError", message });
    expect(() => Tensor.empty([2 * total], "uint8", "cuda")).toThrow(failure);
    expect(() => tools.allocate(2 * total)).toThrow(failure);
    expect(tools.allocation_error(2 * total)).toMatch(/^MemoryError: .*cannot allocate/);
    expect(() => tools.allocate(2n ** 58n)).toThrow("CUDA_ERROR_OUT_OF_MEMORY");
    expect(valuesOf(zeros())).toEqual([0]);
  });

  it("waits for disposed memory before it runs out", () => {
    const most = Math.floor(0.6 * cuda.memoryInfo().free);
    const first = Tensor.empty([most], "uint8", "cuda");
    tools.stall_for(100);
    first.dispose();
    using second = Tensor.empty([most], "uint8", "cuda");
    expect(second.size).toBe(most);
  });

  it("holds back a host that runs far ahead of the GPU", () => {
    const before = cuda.memoryInfo().used;
    let peak = 0;
    for (let round = 0; round < 64; round++) {
      using _tensor = Tensor.empty([64 * MIB], "uint8", "cuda");
      tools.stall_for(3);
      peak = Math.max(peak, cuda.memoryInfo().used - before);
    }
    expect(peak).toBeLessThanOrEqual((256 + 64) * MIB);
  });

  it("goes back to the driver when trimmed", () => {
    const before = cuda.memoryInfo();
    Tensor.empty([512 * MIB], "uint8", "cuda").dispose();
    expect(cuda.memoryInfo().reserved).toBeGreaterThanOrEqual(512 * MIB);
    cuda.trimMemory();
    expect(cuda.memoryInfo().reserved).toBeLessThanOrEqual(before.reserved);
  });

  it("stays flat over 100,000 rounds of allocate, launch and dispose", () => {
    using stream = new Stream();
    const run = (rounds) => {
      for (let round = 0; round < rounds; round++) {
        using tensor = Tensor.empty([1024 + (round % 7) * 512], "float32", "cuda");
        withStream(stream, () => tools.fill(tensor, round));
      }
      tools.synchronize_device();
      return { ...cuda.memoryInfo(), objects: liveNativeObjects() };
    };
    const warm = run(isMock ? 100 : 1000);
    const after = run(isMock ? 2000 : 100_000);
    expect(after).toMatchObject({ used: warm.used, objects: warm.objects });
    // Leaking would take a gigabyte.
    expect(after.reserved - warm.reserved).toBeLessThanOrEqual(32 * MIB);
  });
});

describeGpu("DLPack", () => {
  it("brings in device memory, and frees it only after the work on it", async () => {
    using stream = new Stream();
    const tensor = Tensor.from({ __dlpack__: () => tools.export_dlpack(4, 5) });
    expect([tensor.device, valuesOf(tensor)]).toEqual(["cuda:0", [5]]);
    const open = stall(stream);
    tools.fill_on(tensor, 6, stream);
    tensor.dispose();
    expect([tools.live_exports(), stream.isIdle()]).toEqual([1, false]);
    open();
    await stream.synchronize();
    cuda.trimMemory();
    expect(tools.live_exports()).toBe(0);
  });

  it("takes a foreign tensor as an argument", () => {
    const shared = zeros();
    tools.fill({ __dlpack__: () => shared.__dlpack__() }, 3);
    expect(valuesOf(shared)).toEqual([3]);
  });

  it("hands out a view that outlives its tensor", () => {
    const whole = Tensor.from(Float32Array.of(1, 2, 3, 4)).to("cuda");
    const tail = whole.slice(0, 2);
    const address = tail.__dlpack__();
    for (const tensor of [whole, tail]) tensor.dispose();
    cuda.trimMemory();
    using _overwriter = zeros();
    expect(tools.consume_dlpack(address)).toEqual([3, 4]);
  });
});
