import { setTimeout as sleep } from "node:timers/promises";
import { Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { expect, it } from "vitest";
import { describeGpu, itOnHardware, stall, tools, valuesOf, zeros } from "./gpu.js";

const SHAPE = [12, 20, 30];
const SIZE = 12 * 20 * 30;

/** Views of shape SHAPE into a vector of 4 * SIZE elements. */
const LAYOUTS = {
  contiguous: { strides: [600, 30, 1], offset: 3 },
  "padded rows": { strides: [800, 40, 1], offset: 0 },
  "padded planes": { strides: [1000, 30, 1], offset: 8 },
  "padded twice": { strides: [1000, 32, 1], offset: 0 },
  transposed: { strides: [1, 12, 240], offset: 0 },
  reversed: { strides: [-1200, -60, -2], offset: 2 * SIZE },
};
const SOURCES = { ...LAYOUTS, broadcast: { strides: [0, 1, 0], offset: 5 } };

function placeOf({ strides, offset }, index) {
  const position = [Math.floor(index / 600), Math.floor(index / 30) % 20, index % 30];
  return position.reduce((place, step, axis) => place + step * strides[axis], offset);
}

describeGpu("copies", () => {
  const routes = [
    ["cpu", "cuda"],
    ["cuda", "cpu"],
    ["cuda_host", "cuda"],
    ["cuda", "cuda_host"],
    ["cuda", "cuda"],
  ];

  it.for(routes)("from %s to %s honour every pair of layouts", ([from, to]) => {
    for (const Elements of [Uint8Array, Int16Array, Float32Array, Float64Array]) {
      const values = Elements.from({ length: 4 * SIZE }, (_, i) => (i % 251) + 1);
      using source = Tensor.from(values).to(from);
      for (const [sourceName, read] of Object.entries(SOURCES)) {
        for (const [targetName, written] of Object.entries(LAYOUTS)) {
          using target = Tensor.zeros([4 * SIZE], source.dtype, to);
          using view = target.view({ shape: SHAPE, ...written });
          view.copyFrom(source.view({ shape: SHAPE, ...read }));
          const expected = new Elements(4 * SIZE);
          for (let i = 0; i < SIZE; i++) expected[placeOf(written, i)] = values[placeOf(read, i)];
          const wrong = target.toTypedArray().findIndex((value, i) => value !== expected[i]);
          expect(wrong, `${Elements.name}, ${sourceName} to ${targetName}`).toBe(-1);
        }
      }
    }
  });

  itOnHardware("transpose a matrix with more elements than a grid has threads", () => {
    const side = 4200;
    const values = new Int32Array(side * side).map((_, i) => i);
    using matrix = Tensor.from(values, [side, side]).to("cuda");
    const flipped = matrix.transpose().toTypedArray();
    const right = (value, i) => value === (i % side) * side + Math.floor(i / side);
    expect(flipped.every(right)).toBe(true);
  });

  it("between overlapping views read before they write", () => {
    const square = Tensor.from(Float32Array.of(1, 2, 3, 4), [2, 2]).to("cuda");
    expect(valuesOf(square.copyFrom(square.transpose()))).toEqual([1, 3, 2, 4]);
  });

  it.for(routes)("from %s to %s leave the rest of a last byte alone", ([from, to]) => {
    for (const [dtype, count] of [
      ["uint4", 1],
      ["uint4", 3],
      ["uint2", 7],
      ["uint1", 13],
    ]) {
      const target = Tensor.from(Array(16).fill(1), dtype).to(to);
      // Its own last byte has zeros to the end.
      target.slice(0, 0, count).copyFrom(Tensor.zeros([count], dtype, from));
      expect(target.toArray()).toEqual(Array(16).fill(1).fill(0, 0, count));
    }
  });

  it("take empty and 0-D tensors", () => {
    expect(Tensor.empty([0, 3], "float32", "cuda").to("cpu").shape).toEqual([0, 3]);
    expect(valuesOf(Tensor.from(Float32Array.of(4), []).to("cuda"))).toEqual([4]);
  });

  it("that block come after the stream's earlier work", () => {
    using stream = new Stream();
    const tensor = zeros();
    withStream(stream, () => {
      tools.stall_for(30);
      tools.fill(tensor, 1);
      expect(valuesOf(tensor)).toEqual([1]);
    });
  });

  it("that are awaited leave the event loop free", async () => {
    using stream = new Stream();
    const tensor = await Tensor.from(Float32Array.of(1, 2)).toAsync("cuda");
    const open = stall(stream);
    const copying = withStream(stream, () => tensor.toAsync("cpu"));
    expect(await Promise.race([copying, sleep(50, "a timer ran")])).toBe("a timer ran");
    open();
    expect(valuesOf(await copying)).toEqual([1, 2]);
  });

  it("that are queued run in the stream's order, and keep their tensors", async () => {
    using stream = new Stream();
    const [source, middle, target] = [zeros(4, "cuda_host"), zeros(), zeros(4, "cuda_host")];
    source.copyFrom(new Float32Array(4).fill(9));
    const [open, seen] = [stall(stream), target.asTypedArray()];
    withStream(stream, () => target.enqueueCopyFrom(middle.enqueueCopyFrom(source)));
    for (const tensor of [source, middle]) tensor.dispose();
    using _overwriter = zeros(4, "cuda_host");
    expect([...seen]).toEqual([0, 0, 0, 0]);
    open();
    await stream.synchronize();
    expect(valuesOf(target)).toEqual([9]);
  });

  itOnHardware("are not needed for pinned memory, which JavaScript and kernels share", () => {
    const pinned = zeros(4, "cuda_host");
    expect([tools.is_pinned(pinned), tools.is_pinned(zeros(4, "cpu"))]).toEqual([true, false]);
    const values = pinned.toTypedArray();
    tools.fill(pinned, 2);
    pinned.dispose();
    Stream.default().synchronizeSync();
    using _overwriter = zeros(4, "cuda_host");
    expect([...values]).toEqual([2, 2, 2, 2]);
  });
});
