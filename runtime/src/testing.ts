/// <reference lib="esnext.disposable" preserve="true" />
export { assertClose, matchers, type TensorMatchers } from "./testing/assert-close.js";
export type { Tolerance } from "./testing/compare.js";
export type { Comparable } from "./testing/elements.js";
export { type RandomOptions, randomTensor } from "./testing/random.js";
export { timeKernel, type Timing, type TimingOptions } from "./testing/timing.js";
