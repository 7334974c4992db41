import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { findTvmFfi } from "../../generator/toolchain/index.js";
import { listCompilerSources, TVM_HEADER, tvmFlags } from "../../scripts/corpus/tvm.js";

export interface Corpus {
  files: string[];
  /** For both ffi-gen and the compiler. */
  flags: string[];
  /** What a user would name to precompile. */
  precompiledHeader?: string;
}

export interface Settings {
  corpus: Corpus;
  scratch: string;
  rounds: number;
  /** How many files the compiler is timed on in each round. */
  sample: number;
}

/** TVM-FFI's own sources. */
export function defaultCorpus(): Corpus {
  const options = { cwd: findTvmFfi().root, absolute: true, ignore: ["**/backtrace*"] };
  const files = globSync("src/ffi/**/*.cc", options).sort();
  return { files, flags: [], precompiledHeader: "tvm/ffi/tvm_ffi.h" };
}

/** TVM's compiler, in a source tree. */
export function tvmCorpus(folder: string, extraFlags: string[]): Corpus {
  const { includeDirectories, defines, flags: own = [] } = tvmFlags(folder, extraFlags);
  const flags = [
    ...includeDirectories.map((each) => `-I${each}`),
    ...defines.map((each) => `-D${each}`),
    ...own,
  ];
  return { files: listCompilerSources(folder), flags, precompiledHeader: TVM_HEADER };
}

/** Evenly spaced files, and other ones in each round. */
export function sampleOf({ corpus: { files }, rounds, sample }: Settings, round: number): string[] {
  const step = Math.max(1, Math.floor(files.length / sample));
  const offset = Math.floor(((round + 0.5) * step) / rounds);
  return files.filter((_, index) => index % step === offset);
}

export function syntheticSource(name: string, registrations: number): string {
  const names = Array.from({ length: registrations }, (_, index) => `f${index}`);
  return [
    "#include <tvm/ffi/container/tensor.h>",
    "#include <tvm/ffi/reflection/registry.h>",
    `namespace ${name} {`,
    ...names.map(
      (f) =>
        `/** Counts. */\nint64_t ${f}(tvm::ffi::TensorView x, int by) { return x.numel() * by; }`,
    ),
    "TVM_FFI_STATIC_INIT_BLOCK() {",
    ...names.map((f) => `  tvm::ffi::reflection::GlobalDef().def("${name}.${f}", ${f});`),
    "}}\n",
  ].join("\n");
}

export function syntheticCorpus(scratch: string, files: number, registrations: number): Corpus {
  const folder = join(scratch, `sources-${files}-${registrations}`);
  mkdirSync(folder, { recursive: true });
  const paths = Array.from({ length: files }, (_, index) => {
    const path = join(folder, `unit${index}.cc`);
    writeFileSync(path, syntheticSource(`unit${index}`, registrations));
    return path;
  });
  return { files: paths, flags: [] };
}
