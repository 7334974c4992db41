// The native libraries of the GPU tests, each built by `ffi-gen build` when first asked for.
import { join } from "node:path";
import { cudaLinkFlagsOf, sourcesOf, WITH_CUDA } from "../../cuda-samples/samples.js";
import { FLASHINFER, flashinferFlags, getRelease } from "../../scripts/corpus/releases.js";
import { buildSdk } from "../support/build-sdk.js";

export function buildSample(sample) {
  return buildSdk(sample, [
    ...sourcesOf(sample, true),
    WITH_CUDA,
    "--",
    ...cudaLinkFlagsOf(sample),
  ]);
}

export function buildFlashInferNorm() {
  const root = getRelease(FLASHINFER);
  const { includeDirectories, defines } = flashinferFlags(root);
  return buildSdk("norm", [
    ...["flashinfer_norm_binding.cu", "norm.cu"].map((file) => join(root, "csrc", file)),
    ...includeDirectories.map((folder) => `-I${folder}`),
    ...[...defines, "ENABLE_BF16", "ENABLE_FP8"].map((name) => `-D${name}`),
    ...["--", "--expt-relaxed-constexpr"],
  ]);
}
