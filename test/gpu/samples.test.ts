import { Stream, withStream } from "@ffi-gen/runtime";
import { beforeAll, expect, it } from "vitest";
import { SAMPLES } from "../../cuda-samples/samples.js";
import { adam } from "../../generated/adam/index.js";
import { axpy } from "../../generated/axpy/index.js";
import { AGREEMENTS } from "../samples/agreement.js";
import { PRINTED, printedBy } from "../samples/programs.js";
import { describeGpu, loadSample, stall, tools, unorderedStream, valuesOf, zeros } from "./gpu.js";

/** Whether `kernel(input, output)`, run by `launch`, sees what a stalled stream has yet to write. */
async function seesEarlierWork(kernel, launch) {
  using stream = unorderedStream();
  const [input, output] = [zeros(), zeros()];
  // A kernel's first launch can wait for the whole device.
  await kernel(input, output);
  Stream.default().synchronizeSync();
  const open = stall(stream);
  tools.fill_on(input, 1, stream);
  await launch(stream, () => kernel(input, output));
  await Stream.default().synchronize();
  open();
  await stream.synchronize();
  return valuesOf(output)[0] !== 0;
}

describeGpu("the samples", () => {
  beforeAll(() => Promise.all(SAMPLES.map(loadSample)));

  it.for(AGREEMENTS)("%s agrees with float64 on the default stream", ([, check]) => check("cuda"));

  it.for(AGREEMENTS)("%s agrees with float64 on another stream", ([, check]) => {
    using stream = new Stream();
    withStream(stream, () => check("cuda"));
  });

  it.for(SAMPLES)("the program of %s prints its result", async (sample) => {
    expect(await printedBy(sample, "cuda")).toEqual(PRINTED[sample]);
  });

  const kernels = [
    ["a call", (x, y) => axpy(2, x, y)],
    ["an asynchronous call", (x, y) => axpy.async(2, x, y)],
    [
      "a call with nested tensors",
      (x, y) =>
        adam.step(
          [
            [y, x],
            [zeros(), zeros()],
          ],
          1,
          1,
        ),
    ],
  ];

  it.for(kernels)("%s is ordered after its stream's earlier work", async ([, kernel]) => {
    expect(await seesEarlierWork(kernel, withStream)).toBe(true);
  });

  it.for(kernels)("%s is not, with stream passing switched off", async ([, kernel]) => {
    expect(await seesEarlierWork(kernel, (_stream, body) => body())).toBe(false);
  });
});
