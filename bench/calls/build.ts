import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { findTvmFfi, PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { COMMAND, run } from "../measure.js";

export interface Built {
  library: string;
  addon: string;
  sdk: string;
  tvmFfi: string;
}

export const SOURCES: string = join(PACKAGE_ROOT, "bench/calls");

const FOLDER = join(PACKAGE_ROOT, "build/bench");

function compile(source: string, name: string): string {
  const { root } = findTvmFfi();
  const nodeHeaders = dirname(createRequire(import.meta.url).resolve("node-api-headers"));
  const output = join(FOLDER, name);
  mkdirSync(FOLDER, { recursive: true });
  run("c++", [
    ...[join(SOURCES, source), "-std=c++17", "-O2", "-fPIC", "-shared", "-o", output],
    ...[`-I${root}/include`, `-I${nodeHeaders}/include`],
    ...[`-L${root}/lib`, "-ltvm_ffi", `-Wl,-rpath,${root}/lib`],
  ]);
  return output;
}

export function buildPlainAddon(): string {
  return compile("plain_addon.cc", "plain.node");
}

/** Compiles the library and the hand-written addon, and generates the library's SDK. */
export function build(): Built {
  const library = compile("kernels.cc", "libkernels.so");
  const sdk = join(FOLDER, "sdk");
  const options = ["--no-config", "--lib", library, "--package", "bench", "--out", sdk];
  run(process.execPath, [COMMAND, "generate", join(SOURCES, "kernels.cc"), ...options]);
  return { library, sdk, addon: buildPlainAddon(), tvmFfi: findTvmFfi().root };
}
