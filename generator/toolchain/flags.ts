import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { inputError } from "../model/diagnostic.js";
import { parseFlags, splitAtCommas, type Flag } from "./flag-table.js";
import type { Language } from "./language.js";
import { expandResponseFiles } from "./response-files.js";
import { splitWords } from "./words.js";

/** What a compiler's command line says about the meaning of a source. */
export interface ParseFlags {
  /** In clang's spelling, with absolute paths, each value a word of its own. */
  arguments: string[];
  /** Switches that only change predefined macros, such as `-O2`. libclang does not get them. */
  macroSwitches: string[];
  /** The options of nvcc's own that change its predefined macros. */
  nvccOptions: string[];
  language?: Language;
  standard?: string;
  responseFiles: string[];
}

const TAKES_FOLDER = /^-(I|isystem|iquote|idirafter|-sysroot|isysroot|resource-dir)$/;

/** Switches that change what a source means and that clang knows. */
const KEPT = anyOf(
  "-f(no-)?(exceptions|rtti|(un)?signed-char|short-(enums|wchar)|char8_t|ms-extensions)",
  "-f(no-)?(operator-names|gnu-keywords|sized-deallocation|declspec|fast-math|access-control)",
  "-f(no-)?delayed-template-parsing|-fvisibility=\\w+",
  "-f(template|constexpr|bracket)-depth=\\d+|-fconstexpr-steps=\\d+|-fopenmp",
  "-m(no-)?(s?sse[\\d.]*|avx(2|512(f|bw|cd|dq|vl|vnni|bf16|fp16|vbmi2?)|vnni)?|fma|f16c|bmi2?)",
  "-m(no-)?(popcnt|lzcnt|aes|pclmul|amx-(tile|int8|bf16))|-march=[\\w.+-]+",
  "-pthread|-nostdinc(\\+\\+)?|-stdlib=.+|--gcc-(toolchain|install-dir)=.+",
);
const CHANGES_MACROS = anyOf(
  "-O\\w*|-m[\\w.+=-]+",
  "-f(no-)?(pic|PIC|pie|PIE|inline|sanitize=.*|stack-protector.*|cf-protection.*|abi-version=.*)",
  "-f(no-)?(finite-math-only|math-errno|unsafe-math-optimizations|openacc|threadsafe-statics)",
);

/** Spaces that come from a web page or a word processor, and at which no shell splits. */
const STRAY_SPACES = /[\u00a0\u2000-\u200b\u202f\u205f\u3000\ufeff]+/;

/**
 * Picks from the words of gcc, clang or nvcc what decides how a source parses. Warnings and code
 * generation do not. With `nvcc`, a comma separates values.
 */
export function translateFlags(words: string[], directory: string, nvcc: boolean): ParseFlags {
  const flags: ParseFlags = {
    arguments: [],
    macroSwitches: [],
    nvccOptions: [],
    responseFiles: [],
  };
  const read = (list: string[], forwarded: boolean): void => {
    const expanded = expandResponseFiles(list, directory, flags.responseFiles)
      .flatMap((word) => splitAtStraySpaces(word, directory))
      .filter((word) => !/^-X(clang|preprocessor|arch_host)$/.test(word));
    for (const flag of parseFlags(expanded)) {
      if (flag.role !== "host" && flag.role !== "preprocessor") {
        apply(flags, flag, directory, nvcc && !forwarded);
      } else if (!forwarded) {
        // Forwarding cannot nest, which also keeps a response file from forwarding itself.
        const inner = splitAtCommas(valueOf(flag)).flatMap((part) =>
          splitWords(part, flag.words[0]),
        );
        read(inner, true);
      }
    }
  };
  read(words, false);
  if ([...flags.arguments, ...flags.nvccOptions].some((word) => word.includes("\0"))) {
    throw badFlag("a compiler flag holds a NUL character");
  }
  return flags;
}

function apply(flags: ParseFlags, flag: Flag, directory: string, commaLists: boolean): void {
  const { role, words } = flag;
  if (role === undefined) {
    if (KEPT.test(words[0])) flags.arguments.push(...words);
    else if (CHANGES_MACROS.test(words[0])) flags.macroSwitches.push(...words);
  } else if (role === "gpu" || role === "nvcc-macros") {
    flags.nvccOptions.push(...words);
  } else if (role === "standard") {
    flags.standard = valueOf(flag) || flags.standard;
  } else if (role === "language") {
    const value = valueOf(flag);
    flags.language = /^cu/.test(value) ? "cuda" : /^c(-header)?$/.test(value) ? "c" : "c++";
  } else if (role.startsWith("-")) {
    for (const value of commaLists ? splitAtCommas(valueOf(flag)) : [valueOf(flag)]) {
      if (value !== "") flags.arguments.push(role, anchored(role, value, directory));
    }
  }
}

function anchored(option: string, value: string, directory: string): string {
  const path = resolve(directory, value);
  // A compiler looks for a forced include in its working folder first, and then on the path.
  const isFile = (option === "-include" || option === "-imacros") && existsSync(path);
  return isFile || TAKES_FOLDER.test(option) ? path : value;
}

/** Such a space stays only where it is meant: in a string, or in a path that exists. */
function splitAtStraySpaces(word: string, directory: string): string[] {
  if (!STRAY_SPACES.test(word)) return [word];
  const [{ value = word } = {}] = parseFlags([word]);
  if (existsSync(resolve(directory, value))) return [word];
  return word
    .split(new RegExp(`${STRAY_SPACES.source}(?=(?:[^"]*"[^"]*")*[^"]*$)`))
    .filter(Boolean);
}

function valueOf({ value, words }: Flag): string {
  if (value === undefined) throw badFlag(`the compiler flag ${words[0]} lacks its value`);
  return value;
}

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`^(${patterns.join("|")})$`);
}

function badFlag(message: string): Error {
  return inputError({ code: "bad-compile-command", message, remedy: "Correct the flag." });
}
