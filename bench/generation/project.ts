import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findHostCompiler, findTvmFfi } from "../../generator/toolchain/index.js";
import { COMMAND, time } from "../measure.js";

export interface Corpus {
  files: string[];
  /** For both ffi-gen and the compiler. */
  flags: string[];
}

/** A corpus with an empty cache and an empty output folder. */
export class Project {
  readonly out: string;
  readonly environment: NodeJS.ProcessEnv;

  constructor(
    readonly corpus: Corpus,
    scratch: string,
  ) {
    const folder = mkdtempSync(join(scratch, "project-"));
    this.out = join(folder, "sdk");
    this.environment = { FFI_GEN_CACHE_DIR: join(folder, "cache") };
  }

  commandLine(...options: string[]): string[] {
    const { files, flags } = this.corpus;
    return [
      COMMAND,
      "generate",
      ...files,
      "--out",
      this.out,
      "-j",
      "1",
      ...options,
      "--",
      ...flags,
    ];
  }

  /** The seconds that the whole command takes. */
  generate(): number {
    return time(process.execPath, this.commandLine(), this.environment);
  }
}

/** The seconds that the compiler takes to parse a file. */
export function compilerParse(file: string, { flags }: Corpus): number {
  return time(findHostCompiler(), ["-fsyntax-only", ...compilerArguments(file, flags)]);
}

/** Whether all the headers of a file are there. */
export function preprocesses(file: string, flags: string[]): boolean {
  const args = ["-M", ...compilerArguments(file, flags)];
  return spawnSync(findHostCompiler(), args, { stdio: "ignore" }).status === 0;
}

function compilerArguments(file: string, flags: string[]): string[] {
  const includes = findTvmFfi().includeDirectories.flatMap((folder) => ["-isystem", folder]);
  return ["-std=c++17", ...flags, ...includes, file];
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
