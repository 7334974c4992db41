import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  findCuda,
  findHostCompiler,
  findTvmFfi,
  type CompileOptions,
} from "../../generator/toolchain/index.js";

/** What a file exports, or why it cannot be compiled with these options. */
export type Preprocessed = { exports: string[] } | { missing: string } | { rejection: string };

/** Makes the host compiler take the branches that nvcc's host pass takes. */
function macrosOfNvcc(): string[] {
  const header = readFileSync(join(findCuda()?.root ?? "", "include/cuda_runtime_api.h"), "latin1");
  const version = Number(/#define\s+CUDART_VERSION\s+(\d+)/.exec(header)?.[1]);
  return [
    ...["__CUDACC__", "CCCL_DISABLE_CTK_COMPATIBILITY_CHECK"],
    `__CUDACC_VER_MAJOR__=${Math.floor(version / 1000)}`,
    `__CUDACC_VER_MINOR__=${(version % 1000) / 10}`,
  ];
}

const UNDECLARED = /error: (?:use of undeclared identifier )?'([A-Z_\d]+)'(?: was not declared|$)/m;

/**
 * A second opinion on a source that has no compiled library: the host compiler expands its macros,
 * and every `__tvm_ffi_<name>(` that is left is an export. No code of ffi-gen's reader takes part.
 */
export function createPreprocessor(): (file: string, options: CompileOptions) => Preprocessed {
  const compiler = findHostCompiler();
  const system = [...findTvmFfi().includeDirectories, ...(findCuda()?.includeDirectories ?? [])];
  const asNvcc = macrosOfNvcc();
  return (file, { includeDirectories, defines }) => {
    const args = [
      ...["-w", "-x", "c++", "-std=c++17", file],
      ...[...includeDirectories, ...system].map((folder) => `-I${folder}`),
      ...[...defines, ...(file.endsWith(".cu") ? asNvcc : [])].map((macro) => `-D${macro}`),
    ];
    const compile = (mode: string[]) =>
      spawnSync(compiler, [...mode, ...args], {
        encoding: "latin1",
        maxBuffer: Infinity,
        env: { ...process.env, LC_ALL: "C" },
      });
    const { status, stdout, stderr } = compile(["-E", "-P"]);
    if (status === 0) {
      // A host source may also be a pattern, whose names FlashInfer's build fills in.
      const [, undeclared] = file.endsWith(".cu")
        ? []
        : (UNDECLARED.exec(compile(["-fsyntax-only"]).stderr) ?? []);
      if (undeclared) return { rejection: `the undeclared ${undeclared}` };
      const definitions = stdout.matchAll(/\bint\s+__tvm_ffi_(\w+)\s*\([^()]*\)\s*\{/g);
      return { exports: [...new Set([...definitions].flatMap(([, name]) => name ?? []))].sort() };
    }
    const [, gcc, clang] =
      /fatal error: (?:(.+): No such file|'(.+)' file not found)/.exec(stderr) ?? [];
    const missing = gcc ?? clang;
    return missing ? { missing } : { rejection: /error: (.*)/.exec(stderr)?.[1] ?? stderr };
  };
}
