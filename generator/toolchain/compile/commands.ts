import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Library } from "../../config/project.js";
import { searchCuda, type Cuda } from "../cuda.js";
import { translateFlags } from "../flags.js";
import { findHostCompiler, findNvcc, findTvmFfi, loadCompileCommands } from "../index.js";
import { outputOf } from "../places.js";
import { choosesGpus, forHostCompiler, linkedFiles, separateLinkFlags } from "./flags.js";

/** A program and its arguments, without those that name what it writes. */
export type Command = [program: string, ...args: string[]];

export interface BuildCommands {
  compile(source: string): Command;
  link(objects: string[]): Command;
  /** What the link reads beside the objects. */
  linkInputs: string[];
}

const isCuda = (source: string): boolean => source.endsWith(".cu");
const systemFolders = (folders: string[] = []): string[] =>
  folders.flatMap((folder) => ["-isystem", folder]);

export function buildCommands(
  { compile, build, files }: Library,
  sources: string[],
): BuildCommands {
  const host = findHostCompiler();
  const tvmFfi = findTvmFfi();
  const nvcc = sources.some(isCuda) ? findNvcc() : undefined;
  const cuda = searchCuda(nvcc).found;
  const database = compile.compileCommands && loadCompileCommands(compile.compileCommands);
  const { compiling, linking } = separateLinkFlags(compile.flags);
  const hostFlags = [...forHostCompiler(compiling), ...build.hostFlags];
  const nvccFlags = [...compiling, ...build.nvccFlags];
  if (nvcc && !choosesGpus(nvccFlags)) nvccFlags.push(...localGpus());
  const linkFlags = [...linking, ...build.linkFlags];
  const dependencies = files.slice(0, -1);

  /** The defaults and the shared settings, before a compiler's own `flags`. */
  function argumentsFor(source: string, flags: string[]): string[] {
    const listed = database ? database.commandFor(source) : undefined;
    const hasStandard = source.endsWith(".c") || translateFlags(flags, ".", false).standard;
    return [
      ...(hasStandard ? [] : [`-std=${listed?.standard ?? "c++17"}`]),
      ...(flags.some((flag) => flag.startsWith("-O")) ? [] : ["-O2"]),
      // `verify` and closed-library SDKs read the signatures that this embeds.
      "-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1",
      ...compile.includeDirectories.flatMap((folder) => ["-I", folder]),
      ...(listed?.arguments ?? []),
      // nvcc would split a macro at its commas.
      ...compile.defines.map(
        (macro) => `-D${isCuda(source) ? macro.replaceAll(",", "\\,") : macro}`,
      ),
      ...systemFolders(tvmFfi.includeDirectories),
      ...[...flags, "-c", source],
    ];
  }

  return {
    compile(source) {
      if (nvcc && isCuda(source)) {
        const driver = ["-ccbin", host, "--forward-unknown-to-host-compiler", "-Xcompiler=-fPIC"];
        return [nvcc, ...driver, ...argumentsFor(source, nvccFlags)];
      }
      const language = source.endsWith(".c") ? ["-x", "c"] : [];
      const flags = [...hostFlags, ...systemFolders(cuda?.includeDirectories)];
      return [host, "-fPIC", ...language, ...argumentsFor(source, flags)];
    },
    link(objects) {
      const shared = hostFlags.filter((flag) =>
        /^-(fopenmp|fsanitize|flto|stdlib=|-coverage)/.test(flag),
      );
      return [
        host,
        ...["-shared", "-pthread", ...shared, ...objects],
        // A function that nothing defines would otherwise end the process at its first call.
        ...(shared.some((flag) => flag.startsWith("-fsanitize")) ? [] : ["-Wl,-z,defs"]),
        ...(dependencies.length > 0 ? ["-Wl,-rpath,$ORIGIN"] : []),
        ...dependencies.flatMap((file) => [`-L${dirname(file)}`, `-l:${basename(file)}`]),
        // No run path to TVM-FFI: the runtime has opened it by then, and there must be only one.
        ...[`-L${tvmFfi.libraryDirectory}`, "-ltvm_ffi"],
        ...linkFlags,
        ...cudaRuntime(cuda, nvcc !== undefined),
        ...["-ldl", "-lrt"],
      ];
    },
    linkInputs: [...dependencies, ...linkedFiles(linkFlags)],
  };
}

/** Without a GPU there are none, and nvcc's default holds, whose PTX runs on later GPUs too. */
function localGpus(): string[] {
  const listed = outputOf("nvidia-smi", ["--query-gpu=compute_cap", "--format=csv,noheader"]) ?? "";
  const versions = new Set(
    listed.match(/^\d+\.\d+$/gm)?.map((version) => version.replace(".", "")),
  );
  return [...versions]
    .sort()
    .map((sm) => `-gencode=arch=compute_${sm},code=[sm_${sm},compute_${sm}]`);
}

/**
 * Static, as nvcc links it, and so of no weight where nothing calls it. NVIDIA's wheels keep it in
 * lib/, where nvcc itself would not look.
 */
function cudaRuntime(cuda: Cuda | undefined, required: boolean): string[] {
  const archive = cuda?.libraryDirectory && join(cuda.libraryDirectory, "libcudart_static.a");
  if (archive && existsSync(archive)) return [`-L${dirname(archive)}`, "-lcudart_static"];
  return required ? ["-lcudart_static"] : [];
}
