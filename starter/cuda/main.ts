import { Tensor } from "@ffi-gen/runtime";
import { axpy } from "./sdk/index.js";

const x = Tensor.from(new Float32Array([1, 2, 3])).to("cuda:0");
const y = Tensor.from(new Float32Array([10, 20, 30])).to("cuda:0");
axpy(2, x, y);
console.log(`y = ${y.to("cpu").toTypedArray().join(", ")}`);
