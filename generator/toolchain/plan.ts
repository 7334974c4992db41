import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Diagnostic } from "../model/diagnostic.js";
import { INCLUDE_VARIABLES, PACKAGE_ROOT } from "../support/environment.js";
import { isInside } from "../support/real-path.js";
import { loadCompileCommands } from "./compile-commands.js";
import { searchCuda, searchNvcc, type Cuda } from "./cuda.js";
import { parseFlags, valuesOf } from "./flag-table.js";
import type { Language } from "./language.js";
import { findLibclang, type Libclang } from "./libclang.js";
import { hostPassOf } from "./nvcc.js";
import { ancestors, notFound, type Search } from "./places.js";
import { preprocessorCommand } from "./preprocessor.js";
import { searchHostCompiler } from "./programs.js";
import { flagsOfSource, type CompileOptions, type SourceFlags } from "./source-flags.js";
import { searchStandardHeaders } from "./standard-headers.js";
import { searchTvmFfi, TVM_FFI_HEADER, type TvmFfi } from "./tvm-ffi.js";

export type { CompileOptions };

export interface TranslationUnitSpec {
  file: string;
  language: Language;
  /** All that libclang needs, without the file's own name. */
  arguments: string[];
  /** The real compiler's command to preprocess it, without the file's name. */
  preprocessor?: string[];
  /** Whether libclang's own macros are the build's, so that no compiler needs to be asked. */
  hasClangsMacros: boolean;
  /** Whether the user or the build has named a header to precompile. */
  namesPrecompiledHeader: boolean;
  /** Every folder in which a header may be looked for. */
  searchPath: string[];
  /** Where the headers of the C and C++ libraries, of the compilers and of CUDA are. */
  platformDirectories: string[];
  /** Where TVM-FFI's are, and those of CUDA that come by the user's flags. */
  libraryDirectories: string[];
  /** The compilers that were asked about it. */
  compilers: string[];
  /** Says that the flags may not be the file's own. */
  warning?: Diagnostic;
  /** The failed search for the C++ headers, if flags such as `--sysroot` choose them. */
  missingStandardHeaders?: Search<unknown>;
  missingCuda?: Search<unknown>;
}

export interface Plan {
  libclang: Libclang;
  units: TranslationUnitSpec[];
  /** The compilation database, its unity sources and the response files that were read. */
  inputs: string[];
  /** Paths whose appearance would make the searches end elsewhere. */
  alternatives: string[];
}

const OWN_HEADERS = join(PACKAGE_ROOT, "generator", "toolchain", "include");

const ALWAYS = [
  // Unlike -w, this also silences what only clang makes an error, such as narrowing.
  "-Wno-everything",
  "-ferror-limit=0",
  // Docs must not depend on whether a folder came by -I or by -isystem.
  "-fretain-comments-from-system-headers",
  // GCC's omp.h names a deallocator in this attribute, which clang rejects.
  "-D__malloc__(...)=__malloc__",
];
const CHOOSES_STANDARD_HEADERS = /^(--sysroot|-isysroot|-target|--gcc-|-nostdinc|-stdlib=libc\+\+)/;
/** With nvcc's identity, CUDA's headers would use built-ins that clang lacks. */
const NVCC_IDENTITY = /^__(?!CUDACC_(RELAXED_CONSTEXPR|EXTENDED_LAMBDA)__)/;
/** The header that marks each library, and its folders. They adapt to the compiler by themselves. */
const LIBRARIES: [string, string[]][] = [
  [TVM_FFI_HEADER, ["tvm/ffi"]],
  // Clang's prelude includes CUDA's and cuRAND's headers before nvcc would, and with other macros.
  ["cuda_runtime_api.h", ["."]],
  ["crt/host_config.h", ["."]],
  ["curand_mtgp32_kernel.h", ["."]],
  ["cuda/std/version", ["cuda", "nv"]],
  ["cub/version.cuh", ["cub"]],
  ["thrust/version.h", ["thrust"]],
];

export function planReading(files: string[], options: CompileOptions): Plan {
  const libclang = findLibclang();
  const tvmFfi = searchTvmFfi();
  const hostCompiler = searchHostCompiler().found;
  const { compileCommands } = options;
  const database = compileCommands ? loadCompileCommands(compileCommands) : undefined;
  const inputs = new Set(database?.inputs);
  const cudaByNvcc = new Map<string | undefined, Search<Cuda>>();

  const units = files.map((file) => {
    const flags = flagsOfSource(file, options, database);
    for (const path of flags.responseFiles) inputs.add(path);
    const cuda = cudaByNvcc.get(flags.nvcc) ?? searchCuda(flags.nvcc);
    cudaByNvcc.set(flags.nvcc, cuda);
    return planUnit(file, flags, { libclang, tvmFfi, cuda, hostCompiler });
  });
  const alternatives = [
    ...ancestors(process.cwd()).map((folder) => join(folder, ".venv")),
    ...tvmFfi.tried.filter(isAbsolute).map((root) => join(root, "include", TVM_FFI_HEADER)),
  ];
  return { libclang, units, inputs: [...inputs], alternatives };
}

export function isPlatformFile(
  file: string,
  unit: Pick<TranslationUnitSpec, "platformDirectories">,
): boolean {
  return isInside(file, unit.platformDirectories);
}

/** Whether a file is read as the real compiler reads it. All others are read as clang reads them. */
export function isUserFile(file: string, unit: TranslationUnitSpec): boolean {
  return (
    file === unit.file || !(isPlatformFile(file, unit) || isInside(file, unit.libraryDirectories))
  );
}

interface Tools {
  libclang: Libclang;
  tvmFfi: Search<TvmFfi>;
  cuda: Search<Cuda>;
  hostCompiler: string | undefined;
}

function planUnit(file: string, flags: SourceFlags, tools: Tools): TranslationUnitSpec {
  const { language, lacksItsClang } = flags;
  const { libclang, tvmFfi } = tools;
  const cuda = tools.cuda.found;
  const nvcc = flags.usesNvcc ? (flags.nvcc ?? searchNvcc().found) : undefined;
  const hostPass = flags.usesNvcc ? hostPassOf(nvcc, cuda, flags.nvccOptions) : undefined;
  const compiler = hostPass?.compiler ?? flags.hostCompiler ?? tools.hostCompiler;

  // What both libclang and the real compiler get. TVM-FFI needs C++17.
  const shared = [
    `-std=${flags.standard ?? (language === "c" ? "gnu17" : "c++17")}`,
    ...flags.arguments,
    // Without it the macro that documents an export expands to nothing.
    ...["-D", "TVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"],
    ...each("-isystem", tvmFfi.found?.includeDirectories),
    ...each("-isystem", cuda?.includeDirectories),
  ];
  const folders = valuesOf(shared, "-iquote", "-I", "-isystem", "-idirafter");
  if (!tvmFfi.found && !folders.some((folder) => existsSync(join(folder, TVM_FFI_HEADER)))) {
    throw notFound(tvmFfi);
  }
  const choosing = parseFlags(shared).flatMap(({ words }) =>
    CHOOSES_STANDARD_HEADERS.test(words[0]) ? words : [],
  );
  const standard = searchStandardHeaders(compiler, choosing);
  if (!standard.found && choosing.length === 0) throw notFound(standard);
  const builtIn = [
    ...(standard.found?.directories ?? ["/usr/include"]),
    join(libclang.resourceDirectory, "include"),
  ];

  const asClang = [
    "-x",
    language,
    ...(language === "cuda" ? clangCudaArguments(cuda, libclang) : []),
  ];
  const asNvcc = hostPass && [
    "-x",
    "c++",
    ...hostPass.switches,
    ...each("-D", hostPass.macros),
    ...nvccPrelude(cuda),
  ];
  return {
    file,
    language,
    arguments: [
      ...[...asClang, "-resource-dir", libclang.resourceDirectory, ...ALWAYS],
      ...(standard.found?.arguments ?? []),
      ...each(
        "-D",
        hostPass?.macros.filter((macro) => !NVCC_IDENTITY.test(macro)),
      ),
      ...(lacksItsClang ? flags.macroSwitches.filter((flag) => flag.startsWith("-O")) : []),
      ...shared.flatMap(pastTheDriver),
    ],
    preprocessor:
      compiler && !lacksItsClang
        ? [
            ...preprocessorCommand(compiler),
            ...(asNvcc ?? asClang),
            ...flags.macroSwitches,
            ...shared,
          ]
        : undefined,
    hasClangsMacros: lacksItsClang,
    namesPrecompiledHeader: flags.namesPrecompiledHeader,
    searchPath: [...folders, ...INCLUDE_VARIABLES.flatMap(includeFoldersIn), ...builtIn],
    platformDirectories: [
      ...builtIn.filter((folder) => folder !== "/usr/local/include"),
      ...[OWN_HEADERS, ...(cuda?.includeDirectories ?? [])],
    ],
    libraryDirectories: folders.flatMap(librariesIn),
    compilers: [nvcc ?? [], compiler ?? []].flat(),
    warning: flags.warning,
    missingStandardHeaders: standard.found ? undefined : standard,
    missingCuda: cuda ? undefined : tools.cuda,
  };
}

function each(option: string, values: string[] = []): string[] {
  return values.flatMap((value) => [option, value]);
}

/** An empty entry, as `CPATH=$CPATH:dir` leaves one, is the working folder. */
function includeFoldersIn(variable: string): string[] {
  const value = process.env[variable];
  return value ? value.split(delimiter).map((folder) => resolve(folder)) : [];
}

function librariesIn(folder: string): string[] {
  return LIBRARIES.filter(([header]) => existsSync(join(folder, header))).flatMap(([, names]) =>
    names.map((name) => join(folder, name)),
  );
}

/** For `-include x.h`, clang's driver would take the build's `x.h.pch`, stale or of another clang. */
function pastTheDriver(word: string, index: number, words: string[]): string[] {
  return word === "-include" || words[index - 1] === "-include" ? ["-Xclang", word] : [word];
}

/** What nvcc includes before every source. */
function nvccPrelude(cuda: Cuda | undefined): string[] {
  if (cuda) return ["-include", "cuda_runtime.h"];
  const substitutes = join(OWN_HEADERS, "cuda-absent");
  return ["-include", join(substitutes, "cuda_runtime.h"), "-idirafter", substitutes];
}

/** Clang's driver would look for a whole toolkit, which NVIDIA's wheels are not, so its prelude is named. */
function clangCudaArguments(cuda: Cuda | undefined, libclang: Libclang): string[] {
  const prelude = [
    ...["-isystem", join(libclang.resourceDirectory, "include", "cuda_wrappers")],
    ...["-include", "__clang_cuda_runtime_wrapper.h", "-idirafter", join(OWN_HEADERS, "cuda-gaps")],
    // Since CUDA 13.2 a header that the prelude leaves out defines this. glibc 2.42 needs noexcept.
    "-D_NV_RSQRT_SPECIFIER=noexcept",
  ];
  return [
    ...["--cuda-host-only", "-nocudalib", "-nocudainc"],
    ...each("-Xclang", ["-target-sdk-version=12.0", "-fcuda-allow-variadic-functions"]),
    ...(cuda ? prelude : nvccPrelude(cuda)),
    ...["-include", join(OWN_HEADERS, "cuda-host.h")],
    // nvcc's cooperative groups have clusters.
    "-D_CG_CLUSTER_INTRINSICS_AVAILABLE",
  ];
}
