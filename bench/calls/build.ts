import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { findTvmFfi, PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { COMMAND } from "../measure.js";

export interface Built {
  library: string;
  addon: string;
  sdk: string;
  tvmFfi: string;
}

export const SOURCES: string = join(PACKAGE_ROOT, "bench/calls");

/** Compiles the library and the hand-written addon, and generates the library's SDK. */
export function build(): Built {
  const folder = join(PACKAGE_ROOT, "build/bench");
  const { root } = findTvmFfi();
  const built = {
    library: join(folder, "libkernels.so"),
    addon: join(folder, "plain.node"),
    sdk: join(folder, "sdk"),
    tvmFfi: root,
  };
  const nodeHeaders = join(
    dirname(createRequire(import.meta.url).resolve("node-api-headers")),
    "include",
  );
  const flags = [
    "-std=c++17",
    "-O2",
    "-fPIC",
    "-shared",
    `-I${root}/include`,
    `-I${nodeHeaders}`,
    `-L${root}/lib`,
    "-ltvm_ffi",
    `-Wl,-rpath,${root}/lib`,
  ];
  const run = (program: string, args: string[]): void =>
    void execFileSync(program, args, { stdio: ["ignore", "ignore", "inherit"] });
  const kernels = join(SOURCES, "kernels.cc");
  mkdirSync(folder, { recursive: true });
  run("c++", [kernels, ...flags, "-o", built.library]);
  run("c++", [join(SOURCES, "plain_addon.cc"), ...flags, "-o", built.addon]);
  run(process.execPath, [
    COMMAND,
    "generate",
    kernels,
    "--no-config",
    "--lib",
    built.library,
    "--package",
    "bench",
    "--out",
    built.sdk,
  ]);
  return built;
}
