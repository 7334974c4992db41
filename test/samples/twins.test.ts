import { Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { SAMPLES, sourcesOf } from "../../cuda-samples/samples.js";
import { axpy } from "../../generated/axpy/index.js";
import { probe } from "../../generated/probe/index.js";
import { rmsnorm } from "../../generated/rmsnorm/index.js";
import { compileFixture } from "../support/compile.js";
import { AGREEMENTS } from "./agreement.js";
import { PRINTED, printedBy } from "./programs.js";

beforeAll(async () => {
  for (const sample of SAMPLES) {
    const { load } = await import(`../../generated/${sample}/index.ts`);
    load(compileFixture(sourcesOf(sample, false)));
  }
});

const on = (device) => Tensor.fromPointer({ data: 0x1000n, shape: [1], dtype: "float32", device });

describe("the CPU twins", () => {
  it.for(AGREEMENTS)("%s agrees with a float64 reference", ([, check]) => check("cpu"));

  it.for(SAMPLES)("the program of %s prints its result", async (sample) => {
    expect(await printedBy(sample, "cpu")).toEqual(PRINTED[sample]);
  });

  it.for([
    ["float16", [6e-8, 3e-5, -65504, Infinity, NaN, 0]],
    ["bfloat16", [1e-40, 1.5e-38, -3e38, Infinity, NaN, 0]],
  ])("keep the edge values of %s", ([dtype, edges]) => {
    const weight = Tensor.from(Float32Array.from(edges), [6], dtype);
    const ones = Tensor.from(new Float32Array(6).fill(1), [1, 6], dtype);
    expect(rmsnorm(ones, weight, 0).toTypedArray()).toEqual(weight.toTypedArray());
  });

  it("reject what they cannot compute", () => {
    const vector = new Float32Array(1);
    expect(() => axpy(1, vector, new Float32Array(2))).toThrow("y has a shape that does not fit");
    expect(() => axpy(1, new Int32Array(1), vector)).toThrow("x must be float32");
    expect(() => axpy(1, vector, on("cuda"))).toThrow("y must be on the device of the first");
    expect(() => axpy(1, on("cuda"), on("cuda"))).toThrow("built without its CUDA kernels");
  });
});

describe("the probe", () => {
  it("sees the stream of each tensor's own device", () => {
    const seen = withStream(Stream.fromHandle(0x10n, "cuda:1"), () =>
      withStream(Stream.fromHandle(0x30n, "cuda:3"), () =>
        ["cuda:0", "cuda:1", "cuda:3", "cpu"].map((device) => probe.stream_of(on(device))),
      ),
    );
    expect(seen).toEqual([0n, 0x10n, 0x30n, 0n]);
  });

  it("sees the stream of a nested foreign tensor, and asks no CPU tensor for one", () => {
    const foreign = (device) => ({
      __tvm_ffi_object__: () => on(device),
      __tvm_ffi_env_stream__: vi.fn(() => 0x77n),
    });
    const host = foreign("cpu");
    expect(probe.stream_on("cuda:3", [host, [[foreign("cuda:3")]]])).toBe(0x77n);
    expect(host.__tvm_ffi_env_stream__).not.toHaveBeenCalled();
  });

  it("takes a foreign stream as a parameter", () => {
    expect(probe.stream_given({ __cuda_stream__: () => [0, 0x42n] })).toBe(0x42n);
  });
});
