import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { inputError } from "../model/diagnostic.js";
import { expandResponseFiles } from "./response-files.js";
import { splitWords } from "./words.js";

export type Language = "c" | "c++" | "cuda";

/** What a compiler's command line says about the meaning of a source. */
export interface ParseFlags {
  /** In clang's spelling, with absolute paths, each value a word of its own. */
  arguments: string[];
  language?: Language;
  standard?: string;
  responseFiles: string[];
}

/** Options with a value, by clang's name, in the spellings of gcc, clang and nvcc. */
const SPELLINGS: Record<string, string[]> = {
  // Their values could be taken for options; `-include-pch` must also come before `-include`.
  ignored: [
    ...["-include-pch", "-MF", "-MT", "-MQ", "-Xlinker", "--linker-options", "-Xassembler"],
    ...["-Xptxas", "--ptxas-options", "-Xcudafe", "-Xfatbin", "-Xnvlink"],
    ...["-mllvm", "-maxrregcount"],
    ...["-Xarch_device", "-Xcuda-ptxas", "-Xcuda-fatbinary"],
  ],
  forwarded: ["-Xcompiler", "--compiler-options", "-Wp,"],
  "-I": ["--include-path", "--include-directory", "-I"],
  "-isystem": ["--system-include", "-isystem"],
  "-iquote": ["-iquote"],
  "-idirafter": ["-idirafter"],
  "-include": ["--pre-include", "--include", "-include"],
  "-imacros": ["--imacros", "-imacros"],
  "-D": ["--define-macro", "-D"],
  "-U": ["--undefine-macro", "-U"],
  "--sysroot": ["--sysroot"],
  "-isysroot": ["-isysroot"],
  "-target": ["--target", "-target"],
  "-resource-dir": ["-resource-dir"],
  standard: ["--std", "-std"],
  language: ["--x", "-x"],
};
const OPTIONS = Object.entries(SPELLINGS).flatMap(([name, spellings]) =>
  spellings.map((spelling) => ({ name, spelling })),
);
/** Those whose value may follow with nothing between. */
const JOINABLE = /^-([IDUx]|Wp,|isystem|iquote|idirafter|include|imacros|isysroot)$/;
const TAKES_FOLDER = /^-(I|isystem|iquote|idirafter|-sysroot|isysroot|resource-dir)$/;

/** Switches that change what a source means and that clang knows. All others are dropped. */
const KEPT = new RegExp(
  "^(" +
    [
      "-f(no-)?(exceptions|rtti|(un)?signed-char|short-(enums|wchar)|char8_t|ms-extensions)",
      "-f(no-)?(operator-names|gnu-keywords|sized-deallocation|declspec|fast-math|access-control)",
      "-f(no-)?delayed-template-parsing",
      "-f(template|constexpr|bracket)-depth=\\d+|-fconstexpr-steps=\\d+|-fopenmp",
      "-m(no-)?(s?sse[\\d.]*|avx(2|512(f|bw|cd|dq|vl|vnni|bf16|fp16|vbmi2?)|vnni)?|fma|f16c|bmi2?)",
      "-m(no-)?(popcnt|lzcnt|aes|pclmul|amx-(tile|int8|bf16))|-march=[\\w.+-]+",
      "-pthread|-nostdinc(\\+\\+)?|-stdlib=.+|--gcc-(toolchain|install-dir)=.+",
    ].join("|") +
    ")$",
);

const NVCC_MACROS = new Map([
  ["expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"],
  ["extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"],
  ["expt-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"],
]);

/**
 * Picks from the words of gcc, clang or nvcc what decides how a source parses. Warnings, code
 * generation and precompiled headers do not. With `nvcc`, a comma separates values.
 */
export function translateFlags(words: string[], directory: string, nvcc: boolean): ParseFlags {
  const flags: ParseFlags = { arguments: [], responseFiles: [] };
  const read = (list: string[], commaLists: boolean): void => {
    const pending = expandResponseFiles(list, directory, flags.responseFiles)
      .filter((word) => !/^-X(clang|preprocessor|arch_host)$/.test(word))
      .reverse();
    for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
      const option = matchOption(word);
      if (!option) {
        const macro = NVCC_MACROS.get(word.replace(/^--?/, ""));
        if (macro) flags.arguments.push("-D", macro);
        else if (KEPT.test(word)) flags.arguments.push(word);
        continue;
      }
      const value = option.value ?? pending.pop();
      if (value === undefined) throw badFlag(`the compiler flag ${word} lacks its value`);
      if (option.name === "forwarded") {
        // Forwarding cannot nest, which also keeps a response file from forwarding itself.
        const inner = splitAtCommas(value).flatMap((part) => splitWords(part, word));
        if (list === words) read(inner, false);
      } else {
        for (const item of commaLists ? splitAtCommas(value) : [value]) {
          apply(flags, option.name, item, directory);
        }
      }
    }
  };
  read(words, nvcc);
  if (flags.arguments.some((word) => word.includes("\0"))) {
    throw badFlag("a compiler flag holds a NUL character");
  }
  return flags;
}

function matchOption(word: string): { name: string; value?: string } | undefined {
  if (!word.startsWith("-")) return undefined;
  for (const { name, spelling } of OPTIONS) {
    if (!word.startsWith(spelling)) continue;
    const rest = word.slice(spelling.length);
    if (rest === "") return { name };
    if (rest.startsWith("=")) return { name, value: rest.slice(1) };
    if (JOINABLE.test(spelling)) return { name, value: rest };
  }
  return undefined;
}

function apply(flags: ParseFlags, name: string, value: string, directory: string): void {
  if (name === "ignored" || value === "") return;
  if (name === "standard") {
    flags.standard = value;
  } else if (name === "language") {
    flags.language = /^cu/.test(value) ? "cuda" : /^c(-header)?$/.test(value) ? "c" : "c++";
  } else if (name === "-include" || name === "-imacros") {
    flags.arguments.push(name, forcedInclude(value, directory));
  } else {
    flags.arguments.push(name, TAKES_FOLDER.test(name) ? resolve(directory, value) : value);
  }
}

/** A compiler looks for it in its working folder first, and then on the include path. */
function forcedInclude(name: string, directory: string): string {
  const local = resolve(directory, name);
  return existsSync(local) ? local : name;
}

/** A comma stays when escaped, or inside quotes or parentheses, as in `-DPAIR(a,b)=a`. */
function splitAtCommas(value: string): string[] {
  const items = value.match(/(?:\\,|"[^"]*"|\([^()]*\)|[^,])+/g) ?? [];
  return items.map((item) => item.replaceAll("\\,", ","));
}

function badFlag(message: string): Error {
  return inputError({ code: "bad-compile-command", message, remedy: "Correct the flag." });
}
