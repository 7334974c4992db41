import { cuda } from "@ffi-gen/runtime";
import { searchNvcc } from "../generator/toolchain/cuda.js";
import { ffiGen, type Sample } from "./samples.js";

/** Builds samples for the GPU if there is one and nvcc too, and else for the CPU. Exits on failure. */
export function buildForThisMachine(title: string, samples: Sample[]): "cpu" | "cuda" {
  const [gpu] = cuda.devices();
  const onGpu = gpu !== undefined && searchNvcc().found !== undefined;
  console.log(
    onGpu
      ? `Running ${title} on the GPU: ${gpu.name} (${gpu.device})`
      : `Running ${title} on the CPU: ${gpu ? "there is a GPU, but no nvcc" : "there is no CUDA GPU"}`,
  );
  if (!samples.every((sample) => ffiGen(["build"], sample, onGpu))) process.exit(1);
  return onGpu ? "cuda" : "cpu";
}
