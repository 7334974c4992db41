import { Tensor } from "@ffi-gen/runtime";
import { rmsnorm } from "../../generated/rmsnorm/index.js";

export function main(device: "cpu" | "cuda"): void {
  for (const dtype of ["float32", "float16", "bfloat16"] as const) {
    using input = Tensor.from(new Float32Array([1, 2, 3, 4]), [1, 4], dtype).to(device);
    using weight = Tensor.from(new Float32Array([1, 1, 1, 1]), [4], dtype).to(device);
    // The library allocates the result, through the runtime.
    using output = rmsnorm(input, weight);
    console.log(output);
  }
}
