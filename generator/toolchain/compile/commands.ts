import type { Diagnostic } from "../../model/diagnostic.js";
import { loadCompileCommands } from "../compile-commands.js";
import { searchCuda, searchNvcc } from "../cuda.js";
import { choosesGpus, forHostCompiler, parseFlags, separateLinkFlags } from "../flag-table.js";
import { isCuda, languageOf } from "../language.js";
import { outputOf, versionOf } from "../places.js";
import type { CompileOptions } from "../plan.js";
import { searchHostCompiler } from "../programs.js";
import { findTvmFfi } from "../tvm-ffi.js";

/** A program and its arguments, without those that name what it writes. */
export type Command = [program: string, ...args: string[]];

export interface BuildModes {
  /** No optimisation, and debug information for host and device code. */
  debug?: boolean;
  /** AddressSanitizer and UndefinedBehaviorSanitizer in host code, and line numbers in device code. */
  sanitize?: boolean;
}

export interface BuildFlags extends CompileOptions, BuildModes {
  hostFlags: string[];
  nvccFlags: string[];
  linkFlags: string[];
}

export interface CompileCommands {
  host: string;
  /** What the host compiler says that it is. It may be a wrapper, whose own file tells nothing. */
  hostVersion: string;
  isGcc: boolean;
  /** Each ends in `-c SOURCE`. */
  bySource: Record<string, Command>;
  /** Of the sources whose flags may not be their own. */
  warnings: Diagnostic[];
  databaseFiles: string[];
}

const SANITIZERS = ["-fsanitize=address", "-fsanitize=undefined", "-fno-omit-frame-pointer"];

/** How `build` compiles each source. A compiler that is not installed appears by its plain name. */
export function compileCommandsOf(sources: string[], options: BuildFlags): CompileCommands {
  const host = searchHostCompiler().found ?? "c++";
  const hostVersion = versionOf(host) ?? "";
  const isGcc = hostVersion.includes("Free Software Foundation");
  const nvcc = sources.some(isCuda) ? searchNvcc().found : undefined;
  const tvmFfiIncludes = systemFolders(findTvmFfi().includeDirectories);
  const cudaIncludes = systemFolders(searchCuda(nvcc).found?.includeDirectories ?? []);
  const database = options.compileCommands && loadCompileCommands(options.compileCommands);

  const { compiling } = separateLinkFlags(options.flags);
  const hostFlags = withModes(
    [...forHostCompiler(compiling), ...options.hostFlags],
    options,
    false,
  );
  const nvccFlags = withModes([...compiling, ...options.nvccFlags], options, true);
  const defaultGpus = nvcc && !choosesGpus(nvccFlags) ? localGpus() : [];
  const warnings: Diagnostic[] = [];
  // GCC would make the statics of an inline function one for all the libraries in the process.
  const codeFlags = ["-fPIC", ...(isGcc ? ["-fno-gnu-unique"] : [])];

  function commandOf(source: string): Command {
    const language = languageOf(source);
    const listed = database ? database.commandFor(source) : undefined;
    if (listed?.warning) warnings.push(listed.warning);
    const flags =
      language === "cuda"
        ? [...fromDatabase(listed?.nvccOptions ?? [], nvccFlags), ...nvccFlags]
        : [...hostFlags, ...cudaIncludes];
    if (language === "cuda" && !choosesGpus(flags)) flags.push(...defaultGpus);
    const hasStandard = parseFlags(flags).some(({ role }) => role === "standard");
    const header = language === "c" ? undefined : options.precompiledHeader;
    const defines = options.defines.flatMap((macro) => ["-D", macro]);
    const settings = [...(listed?.arguments ?? []), ...defines];
    const standard = listed?.standard?.includes("++") ? listed.standard : "c++17";
    // nvcc knows no GNU dialects.
    const dialect = language === "cuda" ? standard.replace("gnu", "c") : standard;
    const shared = [
      ...(hasStandard || language === "c" ? [] : [`-std=${dialect}`]),
      ...(flags.some((flag) => flag.startsWith("-O")) ? [] : ["-O2"]),
      ...(header ? ["-include", header] : []),
      // Embeds the signatures that `verify` and the SDK of a binary-only library read.
      "-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1",
      ...options.includeDirectories.flatMap((folder) => ["-I", folder]),
      ...(language === "cuda" ? escapeMacros(settings) : settings),
      ...[...tvmFfiIncludes, ...flags, "-c", source],
    ];
    if (language === "c") return [host, ...codeFlags, "-x", "c", ...shared];
    if (language === "c++") return [host, ...codeFlags, ...shared];
    const driver = ["-ccbin", host, "--forward-unknown-to-host-compiler"];
    return [nvcc ?? "nvcc", ...driver, ...codeFlags.map(toHostCompiler), ...shared];
  }

  const databaseFiles = database ? database.inputs : [];
  const bySource = Object.fromEntries(sources.map((source) => [source, commandOf(source)]));
  return { host, hostVersion, isGcc, bySource, warnings, databaseFiles };
}

/** nvcc's flags for this machine's GPUs. With none, its default holds, whose PTX runs on later GPUs. */
function localGpus(): string[] {
  const listed = outputOf("nvidia-smi", ["--query-gpu=compute_cap", "--format=csv,noheader"]) ?? "";
  const versions = new Set(
    listed.match(/^\d+\.\d+$/gm)?.map((version) => version.replace(".", "")),
  );
  return [...versions]
    .sort()
    .map((sm) => `-gencode=arch=compute_${sm},code=[sm_${sm},compute_${sm}]`);
}

/** The host compiler and the way of linking are `build`'s, and the user's choice of GPUs wins. */
function fromDatabase(nvccOptions: string[], own: string[]): string[] {
  const isOurs =
    /^--?(ccbin|compiler-bindir|rdc|relocatable-device-code|dc|device-c|optimize|G|device-debug)\b/;
  return parseFlags(nvccOptions).flatMap(({ role, words }) =>
    isOurs.test(words[0]) || (role === "gpu" && choosesGpus(own)) ? [] : words,
  );
}

/** `debug` replaces the flags that it contradicts, since nvcc would complain of both. */
function withModes(flags: string[], { debug, sanitize }: BuildModes, nvcc: boolean): string[] {
  const optimises = /^(-O\w*|-lineinfo|--generate-line-info)$/;
  const kept = parseFlags(flags).flatMap(({ words }) =>
    debug && optimises.test(words[0]) ? [] : words,
  );
  if (debug) kept.push("-O0", "-g", ...(nvcc ? ["-G"] : []));
  else if (sanitize) kept.push("-g", ...(nvcc ? ["-lineinfo"] : []));
  if (sanitize) kept.push(...(nvcc ? SANITIZERS.map(toHostCompiler) : SANITIZERS));
  return kept;
}

function systemFolders(folders: string[]): string[] {
  return folders.flatMap((folder) => ["-isystem", folder]);
}

function toHostCompiler(flag: string): string {
  return `-Xcompiler=${flag}`;
}

/** nvcc would split a macro at its commas. */
function escapeMacros(words: string[]): string[] {
  return words.map((word, index) =>
    words[index - 1] === "-D" ? word.replaceAll(",", "\\,") : word,
  );
}
