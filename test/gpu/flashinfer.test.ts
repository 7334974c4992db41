import { Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { assertClose } from "@ffi-gen/runtime/testing";
import { beforeAll, expect, it } from "vitest";
import { input as randomInput, TOLERANCE } from "../samples/numbers.js";
import { rmsnormReference } from "../samples/references.js";
import { describeGpu, peek, stall } from "./gpu.js";
import { buildFlashInferNorm } from "./libraries.js";

describeGpu("FlashInfer's own rmsnorm", () => {
  let rmsnorm;
  beforeAll(async () => ({ rmsnorm } = await import((await buildFlashInferNorm()).entry)));

  it.for([
    ["float16", [19, 4096]],
    ["bfloat16", [19, 4096]],
    ["float16", [7, 8, 128]],
  ])("agrees with float64 in %s for %j, on the stream it is given", async ([dtype, shape]) => {
    using stream = new Stream();
    const input = randomInput(shape, dtype, "cuda");
    const weight = randomInput(shape.slice(-1), dtype, "cuda");
    const run = () => {
      const output = Tensor.zeros(shape, dtype, "cuda");
      withStream(stream, () => rmsnorm(output, input.tensor, weight.tensor, 1e-6, false));
      return output;
    };
    // A kernel's first launch can wait for the whole device.
    run();
    const open = stall(stream);
    const output = run();
    expect(peek(output)).toEqual([0]);
    open();
    await stream.synchronize();
    assertClose(output, rmsnormReference(input.values, weight.values, 1e-6), TOLERANCE[dtype]);
  });

  it("reports its own checks as errors", () => {
    const [matrix, weight] = [[2, 8], [4]].map((shape) => Tensor.zeros(shape, "float16", "cuda"));
    expect(() => rmsnorm(matrix, matrix, weight, 1e-6, false)).toThrow("8 vs. 4");
  });
});
