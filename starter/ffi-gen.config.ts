import { defineConfig } from "@ffi-gen/cli";

export default defineConfig({
  sources: ["kernels"],
  lib: "build/libkernels.so",
  out: "sdk",
});
