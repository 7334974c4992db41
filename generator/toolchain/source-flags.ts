import { basename } from "node:path";
import type { Diagnostic } from "../model/diagnostic.js";
import { translateCommand, type CompilationDatabase } from "./compile-commands.js";
import { valuesOf } from "./flag-table.js";
import { translateFlags, type ParseFlags } from "./flags.js";
import { languageOf, type Language } from "./language.js";
import { locateProgram } from "./places.js";
import { splitWords } from "./words.js";

/** Paths are absolute. */
export interface CompileOptions {
  includeDirectories: string[];
  defines: string[];
  /** Flags of gcc, clang or nvcc. Their relative paths start at the working folder. */
  flags: string[];
  compileCommands?: string;
  /** By source: the command that compiles it, in the working folder. It replaces the database's. */
  commands?: Record<string, string[]>;
  /** A header that each C++ and CUDA source includes first: a path, or a name on the include path. */
  precompiledHeader?: string;
}

/** How one source is compiled. */
export interface SourceFlags extends ParseFlags {
  language: Language;
  /** Whether nvcc compiles it. Clang can compile CUDA too. */
  usesNvcc: boolean;
  /** The programs that its command names, if they are installed. */
  hostCompiler?: string;
  nvcc?: string;
  /** Whether its command names a clang that is not installed. libclang can stand in for that. */
  lacksItsClang: boolean;
  namesPrecompiledHeader: boolean;
  warning?: Diagnostic;
}

/** Merges a source's compile command with the user's settings and nvcc's variables. */
export function flagsOfSource(
  file: string,
  options: CompileOptions,
  database: CompilationDatabase | undefined,
): SourceFlags {
  const here = process.cwd();
  const words = options.commands?.[file];
  const command = words ? translateCommand(words, here) : database?.commandFor(file);
  const language =
    translateFlags(options.flags, here, false).language ?? command?.language ?? languageOf(file);
  const compilerName = basename(command?.compiler ?? "");
  const usesNvcc = language === "cuda" && !compilerName.includes("clang");
  const variable = (name: string): ParseFlags[] =>
    usesNvcc ? [translateFlags(splitWords(process.env[name] ?? "", name), here, true)] : [];
  const before = [...variable("NVCC_PREPEND_FLAGS"), ...(command ? [command] : [])];
  const after = [translateFlags(options.flags, here, usesNvcc), ...variable("NVCC_APPEND_FLAGS")];
  const all = [...before, ...after];

  // The user's folders are searched before the database's, and the user's macros win.
  const merged = [
    ...options.includeDirectories.flatMap((folder) => ["-I", folder]),
    ...before.flatMap((flags) => flags.arguments),
    ...options.defines.flatMap((macro) => ["-D", macro]),
    ...after.flatMap((flags) => flags.arguments),
  ];
  const header = language === "c" ? undefined : options.precompiledHeader;
  if (header && valuesOf(merged, "-include")[0] !== header) merged.unshift("-include", header);
  const program = command?.compiler && locateProgram(command.compiler);
  return {
    arguments: merged,
    macroSwitches: all.flatMap((flags) => flags.macroSwitches),
    nvccOptions: all.flatMap((flags) => flags.nvccOptions),
    responseFiles: all.flatMap((flags) => flags.responseFiles),
    standard: all
      .map(({ standard }) => standard)
      .findLast((standard) => standard?.includes("++") === (language !== "c")),
    language,
    usesNvcc,
    [compilerName.startsWith("nvcc") ? "nvcc" : "hostCompiler"]: program,
    namesPrecompiledHeader: Boolean(header ?? command?.namesPrecompiledHeader),
    lacksItsClang: !program && compilerName.includes("clang"),
    warning: command?.warning,
  };
}
