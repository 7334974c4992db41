import { Tensor } from "@ffi-gen/runtime";
import { adam } from "../../generated/adam/index.js";

export function main(device: "cpu" | "cuda"): void {
  using weights = Tensor.from(new Float32Array([1, 2, 3])).to(device);
  using gradients = Tensor.from(new Float32Array([0.5, -2, 0])).to(device);
  using means = Tensor.zeros([3], "float32", device);
  using squares = Tensor.zeros([3], "float32", device);
  for (let step = 1; step <= 5; step++) {
    // The tensors inside the tuples decide the device and the stream.
    adam.step(
      [
        [weights, gradients],
        [means, squares],
      ],
      0.1,
      step,
    );
  }
  const values = Array.from(weights.toTypedArray(), (weight) => weight.toFixed(3));
  console.log(`weights after 5 steps: [${values.join(", ")}]`);
}
