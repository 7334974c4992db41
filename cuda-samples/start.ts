// Builds a sample, generates its SDK and runs its program: `npm start [sample]`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cuda } from "@ffi-gen/runtime";
import { searchNvcc } from "../generator/toolchain/cuda.js";
import { ffiGen, folderOf, SAMPLES } from "./samples.js";

const [name = "axpy"] = process.argv.slice(2);
const sample = SAMPLES.find((known) => known === name);
if (!sample) {
  console.error(`There is no sample "${name}". Choose one of: ${SAMPLES.join(", ")}.`);
  process.exit(2);
}

const [gpu] = cuda.devices();
const onGpu = gpu !== undefined && searchNvcc().found !== undefined;
console.log(
  onGpu
    ? `Running ${sample} on the GPU: ${gpu.name} (${gpu.device})`
    : `Running ${sample} on the CPU: ${gpu ? "there is a GPU, but no nvcc" : "there is no CUDA GPU"}`,
);
if (!ffiGen(["build"], sample, onGpu)) process.exit(1);

const program = pathToFileURL(join(folderOf(sample), "main.ts")).href;
const { main } = (await import(program)) as { main(device: "cpu" | "cuda"): unknown };
await main(onGpu ? "cuda" : "cpu");
