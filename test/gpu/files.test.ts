import { join } from "node:path";
import { Stream, withStream } from "@ffi-gen/runtime";
import { readNpy, readSafetensors, writeNpy, writeSafetensors } from "@ffi-gen/runtime/io";
import { assertClose, randomTensor, timeKernel } from "@ffi-gen/runtime/testing";
import { expect, it } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { describeGpu } from "./gpu.js";

describeGpu("tensor files and testing", () => {
  it.for([[[]], [[0, 3]], [[3000, 1500]]])(
    "%j goes from the GPU to a file and back",
    async ([shape]) => {
      const [npy, safetensors] = ["x.npy", "x.safetensors"].map((name) =>
        join(temporaryFolder(), name),
      );
      using tensor = randomTensor(shape, "float16", { seed: 1, device: "cuda" });
      await writeNpy(npy, tensor);
      await writeSafetensors(safetensors, { tensor });
      const tensors = await readSafetensors(safetensors, { device: "cuda" });
      for (using read of [await readNpy(npy, { device: "cuda" }), tensors.get("tensor")]) {
        expect(read.deviceType).toBe("cuda");
        assertClose(read, randomTensor(shape, "float16", { seed: 1 }), { rtol: 0, atol: 0 });
      }
    },
  );

  it("timeKernel uses events on the current stream", async () => {
    using stream = new Stream();
    using tensor = randomTensor([1000], "float32", { seed: 1, device: "cuda" });
    using target = tensor.clone();
    const timing = await withStream(stream, () => timeKernel(() => target.enqueueCopyFrom(tensor)));
    expect(timing).toMatchObject({ clock: "cuda", runs: 20 });
    expect(timing.min).toBeGreaterThan(0);
  });
});
