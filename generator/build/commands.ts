import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Library } from "../config/project.js";
import { loadCompileCommands, findHostCompiler, findNvcc, findTvmFfi } from "../toolchain/index.js";
import { searchCuda, type Cuda } from "../toolchain/cuda.js";
import { translateFlags } from "../toolchain/flags.js";
import { outputOf } from "../toolchain/places.js";

/** A program and its arguments, without those that name what it writes. */
export type Command = [program: string, ...args: string[]];

export interface BuildCommands {
  compile(source: string): Command;
  link(objects: string[]): Command;
}

const isCuda = (source: string): boolean => source.endsWith(".cu");

export function buildCommands(library: Library, sources: string[]): BuildCommands {
  const { compile, build } = library;
  const host = findHostCompiler();
  const tvmFfi = findTvmFfi();
  const nvcc = sources.some(isCuda) ? findNvcc() : undefined;
  const cuda = searchCuda(nvcc).found;
  const database = compile.compileCommands
    ? loadCompileCommands(compile.compileCommands)
    : undefined;
  const architecture = nvcc ? architectureFlags([...compile.flags, ...build.nvccFlags]) : [];
  const needed = library.files.slice(0, -1);

  function common(source: string): string[] {
    const listed = database?.commandFor(source);
    const stated = translateFlags(compile.flags, process.cwd(), false).standard;
    const standard = stated || source.endsWith(".c") ? [] : [`-std=${listed?.standard ?? "c++17"}`];
    return [
      ...standard,
      // `verify` and closed-library SDKs read the signatures that this embeds.
      "-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1",
      ...compile.includeDirectories.flatMap((folder) => ["-I", folder]),
      ...(listed?.arguments ?? []),
      ...compile.defines.map((macro) => `-D${macro}`),
      ...tvmFfi.includeDirectories.flatMap((folder) => ["-isystem", folder]),
    ];
  }

  return {
    compile(source) {
      const optimized = [...compile.flags, ...build[isCuda(source) ? "nvccFlags" : "hostFlags"]];
      const level = optimized.some((flag) => /^-O/.test(flag)) ? [] : ["-O2"];
      if (nvcc && isCuda(source)) {
        const driver = ["-ccbin", host, "--forward-unknown-to-host-compiler", "-Xcompiler=-fPIC"];
        return [
          nvcc,
          ...driver,
          ...architecture,
          ...level,
          ...common(source),
          ...optimized,
          "-c",
          source,
        ];
      }
      const language = source.endsWith(".c") ? ["-x", "c"] : [];
      const toolkit = (cuda?.includeDirectories ?? []).flatMap((folder) => ["-isystem", folder]);
      return [
        host,
        "-fPIC",
        ...language,
        ...level,
        ...common(source),
        ...toolkit,
        ...optimized,
        "-c",
        source,
      ];
    },
    link: (objects) => [
      host,
      ...["-shared", "-pthread", ...objects],
      ...(needed.length > 0 ? ["-Wl,-rpath,$ORIGIN"] : []),
      ...needed.flatMap((file) => [
        `-L${dirname(file)}`,
        `-l:${file.slice(dirname(file).length + 1)}`,
      ]),
      // No run path to TVM-FFI: the runtime has opened it by then, and there must be only one.
      ...[`-L${tvmFfi.libraryDirectory}`, "-ltvm_ffi"],
      ...(nvcc ? cudaRuntimeFlags(nvcc, cuda) : []),
      ...compile.flags.filter((flag) => /^-(fopenmp|fsanitize|flto|stdlib=|-coverage)/.test(flag)),
      ...build.linkFlags,
    ],
  };
}

/** The GPUs of this machine, unless the user chose; without one, nvcc's default with its PTX. */
function architectureFlags(flags: string[]): string[] {
  if (flags.some((flag) => /^--?(arch|gpu-architecture|gencode|generate-code)\b/.test(flag)))
    return [];
  const listed = outputOf("nvidia-smi", ["--query-gpu=compute_cap", "--format=csv,noheader"]) ?? "";
  const versions = new Set(
    listed.match(/^\d+\.\d+$/gm)?.map((version) => version.replace(".", "")),
  );
  return [...versions]
    .sort()
    .map((sm) => `-gencode=arch=compute_${sm},code=[sm_${sm},compute_${sm}]`);
}

/** Static, as nvcc links it. NVIDIA's wheels keep it in lib/, where nvcc itself would not look. */
function cudaRuntimeFlags(nvcc: string, cuda: Cuda | undefined): string[] {
  const root = dirname(dirname(realpathSync(nvcc)));
  const folder = cuda?.libraryDirectory ?? [join(root, "lib64")].find((path) => existsSync(path));
  return [...(folder ? [`-L${folder}`] : []), "-lcudart_static", "-ldl", "-lrt"];
}
