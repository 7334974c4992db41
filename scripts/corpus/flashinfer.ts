import { readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { globSync } from "tinyglobby";
import {
  readEachSource,
  type ReadOptions,
  type ReadResult,
} from "../../generator/frontend/cpp/parse/index.js";
import type { CompileOptions } from "../../generator/toolchain/index.js";
import { createPreprocessor, type Preprocessed } from "./preprocessor.js";
import { CUDA_LIBRARIES, FLASHINFER, flashinferFlags, getRelease } from "./releases.js";
import { describeErrors, describeWarnings, type Counts, type Outcome } from "./table.js";

/** FlashInfer's build adds these for the modules that it took from TensorRT-LLM. */
const MODULE_INCLUDES = [
  "nv_internal",
  "nv_internal/include",
  "nv_internal/tensorrt_llm/cutlass_extensions/include",
  "nv_internal/tensorrt_llm/kernels/cutlass_kernels/include",
  "nv_internal/tensorrt_llm/kernels/cutlass_kernels",
];

/** Its build names the folder of downloaded kernels, which one module insists on. */
const MODULE_DEFINES = ['CUDNN_SDPA_CUBIN_PATH=""'];

/**
 * Targets: each binding file that the preprocessor can read has exactly its exports bound, and each
 * that lacks an include is rejected with that include's name.
 */
export async function checkFlashinfer(
  options: Partial<ReadOptions>,
  everyKernel: boolean,
): Promise<Outcome> {
  const root = getRelease(FLASHINFER);
  const csrc = join(root, "csrc");
  const all = bindingFiles(csrc);
  const chosen = everyKernel ? all : oneOfEachFamily(all, csrc);
  const preprocess = createPreprocessor();
  const tally = new Tally(csrc);
  for (const folder of new Set(chosen.map(dirname))) {
    const files = chosen.filter((file) => dirname(file) === folder);
    const compile = compileOptions(root, folder);
    // With the lints, so that the contracts row finds these files in the cache.
    const reading = { ...compile, ...options, lint: true };
    for (const [file, result] of await readEachSource(files, reading)) {
      tally.add(file, preprocess(file, compile), result);
    }
  }
  return tally.outcome(`Read ${chosen.length} of ${all.length} binding files`);
}

/** The sources that export a function, themselves or through a header that they include. */
export function bindingFiles(csrc: string): string[] {
  const list = (pattern: string): string[] => globSync(pattern, { cwd: csrc, absolute: true });
  const mentioning = (words: string[]) => (file: string) => {
    const text = readFileSync(file, "latin1");
    return words.some((word) => text.includes(word));
  };
  const headers = list("**/*.{h,cuh}").filter(mentioning(["TVM_FFI_DLL_EXPORT"]));
  const marks = ["TVM_FFI_DLL_EXPORT", ...headers.map((header) => `${basename(header)}"`)];
  return list("**/*.{cu,cc,cpp}").filter(mentioning(marks)).sort();
}

/** Each folder of csrc/ is a family, most of them hundreds of variants of one generated kernel. */
export function oneOfEachFamily(files: string[], csrc: string): string[] {
  const family = (file: string): string => relative(csrc, file).split("/")[0] ?? file;
  return files.filter(
    (file, index) => index === 0 || family(file) !== family(files[index - 1] ?? ""),
  );
}

export function compileOptions(root: string, folder: string): CompileOptions {
  const csrc = join(root, "csrc");
  const { includeDirectories, defines } = flashinferFlags(root);
  // A family keeps its shared headers in its upper folders.
  for (let above = dirname(folder); above.startsWith(`${csrc}/`); above = dirname(above)) {
    includeDirectories.push(above);
  }
  includeDirectories.push(...MODULE_INCLUDES.map((each) => join(csrc, each)));
  includeDirectories.push(...CUDA_LIBRARIES.map(getRelease));
  return { includeDirectories, defines: [...defines, ...MODULE_DEFINES], flags: [] };
}

class Tally {
  private readonly csrc: string;
  private readonly misses: string[] = [];
  private readonly rejections: string[] = [];
  private readonly warnings = new Set<string>();
  private readonly counts: Counts = {
    title: "flashinfer-python exports",
    ...{ registered: 0, found: 0, typed: 0, untyped: 0, unchecked: 0, unbound: 0, mismatched: 0 },
  };

  constructor(csrc: string) {
    this.csrc = csrc;
  }

  add(file: string, expected: Preprocessed, result: ReadResult): void {
    const name = relative(this.csrc, file);
    const errors = describeErrors(result.diagnostics);
    if ("exports" in expected) {
      if (errors.length > 0) this.misses.push(`${name} is rejected: ${errors[0]}`);
      for (const warning of describeWarnings(result.diagnostics)) this.warnings.add(warning);
      this.compareExports(name, expected.exports, result, errors.length > 0);
      return;
    }
    const missing = "missing" in expected ? expected.missing : "";
    const cause = "missing" in expected ? `needs ${missing}` : `stops with ${expected.rejection}`;
    if (errors.some((error) => error.includes(missing))) this.rejections.push(`${name} ${cause}`);
    else
      this.misses.push(`${name} ${cause}, and is not rejected for it: ${errors[0] ?? "no error"}`);
  }

  outcome(scope: string): Outcome {
    const summary = `${scope}. ${this.rejections.length} cannot be compiled as they are, and are rejected:`;
    const notes = [
      ...this.warnings,
      summary,
      ...this.rejections.map((rejection) => `  ${rejection}`),
    ];
    return { counts: [this.counts], notes, misses: this.misses };
  }

  private compareExports(
    file: string,
    expected: string[],
    { bindings }: ReadResult,
    rejected: boolean,
  ): void {
    const bound = bindings.functions.filter(({ linkage }) => linkage === "symbol");
    for (const name of expected) {
      const signature = bound.find((each) => each.name === name)?.signature;
      const unbound = bindings.unbound.find((each) => each.name === name);
      this.counts.registered++;
      if (signature || unbound) this.counts.found++;
      if (signature && !rejected) {
        this.counts[signature === "packed" ? "untyped" : "typed"]++;
        continue;
      }
      if (signature || unbound) this.counts.unbound++;
      if (!rejected) this.misses.push(`${file}: ${name} ${unbound?.reason ?? "is not found"}`);
    }
    for (const { name } of bound.filter((each) => !expected.includes(each.name))) {
      this.counts.mismatched++;
      this.misses.push(`${file}: ${name} is bound, but the preprocessor sees no such export`);
    }
  }
}
