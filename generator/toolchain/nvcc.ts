// What nvcc tells the host compiler, which preprocesses the host side of a CUDA source for it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../support/attempt.js";
import type { Cuda } from "./cuda.js";
import { valuesOf } from "./flag-table.js";
import { askCompiler, locateProgram } from "./places.js";
import { splitWords } from "./words.js";

export interface HostPass {
  /** Absent if nvcc could not say. */
  compiler?: string;
  /** As `NAME` or `NAME=VALUE`. */
  macros: string[];
  switches: string[];
}

/** Asks nvcc. Where it is not installed, the toolkit's version and the options give the answer. */
export function hostPassOf(
  nvcc: string | undefined,
  cuda: Cuda | undefined,
  options: string[],
): HostPass {
  const steps = nvcc && askCompiler(nvcc, ["--dryrun", ...options, "-x", "cu", "-c", "/dev/null"]);
  // The other passes are the GPUs'.
  const step = /^#\$ (?!.*-D__CUDA_ARCH__=)(.* -E .*)$/m.exec(steps ?? "")?.[1];
  if (!step) return { macros: usualMacros(cuda, options), switches: [] };
  const [compiler = "", ...words] = splitWords(step, "nvcc --dryrun");
  return {
    compiler: locateProgram(compiler),
    macros: valuesOf(words, "-D"),
    switches: words.filter((word) => word.startsWith("-O")),
  };
}

function usualMacros(cuda: Cuda | undefined, options: string[]): string[] {
  const header =
    cuda && attempt(() => readFileSync(join(cuda.root, "include/cuda_runtime_api.h"), "latin1"));
  const version = Number(/#define\s+CUDART_VERSION\s+(\d+)/.exec(header ?? "")?.[1] ?? 13000);
  const line = options.join(" ");
  const named = [...line.matchAll(/(?:arch(?:itecture)?[= ])(?:compute|sm)_(\d+)/g)];
  const architectures = [...new Set(named.map(([, number]) => Number(number) * 10))];
  const list = architectures.sort((a, b) => a - b).join() || (version < 13000 ? "520" : "750");
  return [
    ...["__CUDACC__", "__NVCC__", `__CUDA_ARCH_LIST__=${list}`],
    `__CUDACC_VER_MAJOR__=${Math.floor(version / 1000)}`,
    `__CUDACC_VER_MINOR__=${(version % 1000) / 10}`,
    "__CUDACC_VER_BUILD__=0",
    ...(/default-stream[= ]per-thread/.test(line) ? ["CUDA_API_PER_THREAD_DEFAULT_STREAM=1"] : []),
    ...(line.includes("relaxed-constexpr") ? ["__CUDACC_RELAXED_CONSTEXPR__"] : []),
    ...(line.includes("extended-lambda") ? ["__CUDACC_EXTENDED_LAMBDA__"] : []),
  ];
}
