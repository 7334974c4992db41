import { existsSync } from "node:fs";
import { extname, isAbsolute, join } from "node:path";
import { loadCompileCommands } from "./compile-commands.js";
import { searchCuda, type Cuda } from "./cuda.js";
import { INCLUDE_VARIABLES, PACKAGE_ROOT } from "../support/environment.js";
import { translateFlags, type Language } from "./flags.js";
import { findLibclang, type Libclang } from "./libclang.js";
import { ancestors, notFound, pathFolders, required, type Search } from "./places.js";
import { searchStandardHeaders } from "./standard-headers.js";
import { searchTvmFfi, TVM_FFI_HEADER } from "./tvm-ffi.js";

/** Paths are absolute. */
export interface CompileOptions {
  includeDirectories: string[];
  defines: string[];
  /** Flags of gcc, clang or nvcc. Their relative paths start at the working folder. */
  flags: string[];
  compileCommands?: string;
}

export interface TranslationUnitSpec {
  file: string;
  /** All that libclang needs, without the file's own name. */
  arguments: string[];
}

export interface Plan {
  libclang: Libclang;
  units: TranslationUnitSpec[];
  /** The compilation database and the response files that were read. */
  inputs: string[];
  /** Paths whose appearance would make the searches end elsewhere. */
  alternatives: string[];
  /** The folders that clang searches without being told. */
  implicitDirectories: string[];
  /** Where the headers of the C and C++ libraries, of clang and of CUDA are. */
  platformDirectories: string[];
  /** The search for CUDA, if it failed. */
  missingCuda?: Search<Cuda>;
}

const OWN_HEADERS = join(PACKAGE_ROOT, "generator", "toolchain", "include");

const ALWAYS = [
  // Unlike -w, this also silences what only clang makes an error, such as narrowing.
  "-Wno-everything",
  "-ferror-limit=0",
  // Docs must not depend on whether a folder came by -I or by -isystem.
  "-fretain-comments-from-system-headers",
];

export function planReading(files: string[], options: CompileOptions): Plan {
  const libclang = findLibclang();
  const standardHeaders = required(searchStandardHeaders());
  const tvmFfi = searchTvmFfi();
  const database = options.compileCommands
    ? loadCompileCommands(options.compileCommands)
    : undefined;
  const given = translateFlags(options.flags, process.cwd(), false);
  const inputs = new Set([...(database ? [database.path] : []), ...given.responseFiles]);
  const cudaByCompiler = new Map<string | undefined, Search<Cuda>>();

  const units = files.map((file) => {
    const command = database?.commandFor(file);
    command?.responseFiles.forEach((path) => inputs.add(path));
    const cuda = cudaByCompiler.get(command?.nvcc) ?? searchCuda(command?.nvcc);
    cudaByCompiler.set(command?.nvcc, cuda);
    const language = given.language ?? command?.language ?? languageOf(file);
    // The user's folders are searched before the database's, and the user's macros win.
    const own = [
      ...options.includeDirectories.flatMap((folder) => ["-I", folder]),
      ...(command?.arguments ?? []),
      ...options.defines.flatMap((macro) => ["-D", macro]),
      ...given.arguments,
    ];
    if (!tvmFfi.found && !own.some((word) => existsSync(join(word, TVM_FFI_HEADER)))) {
      throw notFound(tvmFfi);
    }
    const found = [tvmFfi.found, cuda.found].flatMap((part) => part?.includeDirectories ?? []);
    return {
      file,
      arguments: [
        ...["-x", language, `-std=${standardFor(language, [given.standard, command?.standard])}`],
        ...["-resource-dir", libclang.resourceDirectory, ...ALWAYS],
        ...(language === "cuda" ? cudaArguments(cuda.found) : []),
        ...own,
        // Without it the macro that documents an export expands to nothing.
        ...["-D", "TVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"],
        ...found.flatMap((folder) => ["-isystem", folder]),
        ...(own.some(choosesStandardHeaders) ? [] : standardHeaders.arguments),
      ],
    };
  });
  const cudas = [...cudaByCompiler.values()];
  const builtIn = [...standardHeaders.directories, join(libclang.resourceDirectory, "include")];
  return {
    libclang,
    units,
    inputs: [...inputs],
    alternatives: [
      ...ancestors(process.cwd()).map((folder) => join(folder, ".venv")),
      ...tvmFfi.tried.filter(isAbsolute).map((root) => join(root, "include", TVM_FFI_HEADER)),
    ],
    implicitDirectories: [
      ...INCLUDE_VARIABLES.flatMap((name) => pathFolders(name)),
      "/usr/local/include",
      ...builtIn,
    ],
    platformDirectories: [
      ...builtIn,
      OWN_HEADERS,
      ...cudas.flatMap((cuda) => cuda.found?.includeDirectories ?? []),
    ],
    missingCuda: cudas.find((cuda) => !cuda.found),
  };
}

function languageOf(file: string): Language {
  const extension = extname(file);
  return /^\.cuh?$/i.test(extension) ? "cuda" : extension === ".c" ? "c" : "c++";
}

/** The first stated standard that fits the language. TVM-FFI needs C++17. */
function standardFor(language: Language, stated: (string | undefined)[]): string {
  const cxx = language !== "c";
  const fitting = stated.find((standard) => standard?.includes("++") === cxx);
  return fitting ?? (cxx ? "c++17" : "gnu17");
}

function choosesStandardHeaders(word: string): boolean {
  return /^(--sysroot|-isysroot|-target|--gcc-|-nostdinc|-stdlib=libc\+\+)/.test(word);
}

function cudaArguments(cuda: Cuda | undefined): string[] {
  // nvcc declares `assert` unasked, and its cooperative groups have clusters.
  const asNvcc = ["-include", "assert.h", "-D_CG_CLUSTER_INTRINSICS_AVAILABLE"];
  const hostOnly = ["--cuda-host-only", "-nocudalib", ...asNvcc];
  if (!cuda) {
    const standIns = join(OWN_HEADERS, "cuda-absent");
    return [
      ...hostOnly,
      "-nocudainc",
      "-include",
      join(standIns, "cuda_runtime.h"),
      "-idirafter",
      standIns,
    ];
  }
  return [...hostOnly, `--cuda-path=${cuda.root}`, "-idirafter", join(OWN_HEADERS, "cuda-gaps")];
}
