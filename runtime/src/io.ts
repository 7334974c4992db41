/// <reference lib="esnext.disposable" preserve="true" />
export { readNpy, writeNpy } from "./io/npy.js";
export { readSafetensors, type SafetensorsOptions, writeSafetensors } from "./io/safetensors.js";
export type { ReadOptions } from "./io/tensor-data.js";
