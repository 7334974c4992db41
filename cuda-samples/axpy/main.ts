import { Tensor } from "@ffi-gen/runtime";
import { axpy } from "../../generated/axpy/index.js";

export function main(device: "cpu" | "cuda"): void {
  using x = Tensor.from(new Float32Array([1, 2, 3, 4])).to(device);
  using y = Tensor.from(new Float32Array([10, 20, 30, 40])).to(device);
  axpy(2, x, y);
  console.log(`2 * [1, 2, 3, 4] + [10, 20, 30, 40] = [${y.toTypedArray().join(", ")}]`);
}
