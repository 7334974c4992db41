import { axpy } from "./sdk/index.js";

const x = new Float32Array([1, 2, 3]);
const y = new Float32Array([10, 20, 30]);
axpy(2, x, y);
console.log(`y = ${y.join(", ")}`);
