import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import type * as Jsonc from "jsonc-parser";
import { groupBy } from "../model/collections.js";
import { inputError, type Diagnostic } from "../model/diagnostic.js";
import { parseFlags } from "./flag-table.js";
import { translateFlags, type ParseFlags } from "./flags.js";
import { languageOf } from "./language.js";
import { attempt } from "../support/attempt.js";
import { realPath } from "../support/real-path.js";
import { readBuildFile } from "../support/text-file.js";
import { splitWords } from "./words.js";

export interface CompileCommand extends ParseFlags {
  /** The program that it runs, if that is known for a compiler: a name, or an absolute path. */
  compiler?: string;
  namesPrecompiledHeader: boolean;
  /** Says that the flags may not be the file's own. */
  warning?: Diagnostic;
}

export interface CompilationDatabase {
  /** The database, and the unity sources that it lists. */
  inputs: string[];
  /** Every source that it lists, absolute. A unity source counts as those that it includes. */
  files: string[];
  /** A file that is not listed borrows the flags of its nearest neighbour. */
  commandFor(file: string): CompileCommand | undefined;
}

interface Entry {
  file: string;
  directory: string;
  command: string | string[];
  /** Set by `ffi_gen_add_sdk` on the entries of its target. */
  chosen: boolean;
}

const REMEDY = "Have the build write it: `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`.";
const COMPILER = /(^|-)(nvcc|g\+\+|gcc|c\+\+|cc|clang(\+\+)?)(-[\w.-]+)?$/;
/** The sources that CMake and Meson generate for a unity build, and CMake for a precompiled header. */
const UNITY_SOURCE = /\/(Unity\/unity_[^/]+|[^/]+-unity\d+\.\w+)$/;
const HEADER_SOURCE = /\/cmake_pch\.\w+\.\w+$/;

/** `location` is a `compile_commands.json`, or the folder that holds one. */
export function loadCompileCommands(location: string): CompilationDatabase {
  const isFolder = existsSync(`${location}/`);
  const path = isFolder ? join(location, "compile_commands.json") : location;
  const listed = parseEntries(readBuildFile(path, "compilation database", REMEDY), path);
  const entries = listed.filter(({ file }) => !HEADER_SOURCE.test(file)).flatMap(membersOf);
  const byFile = groupBy(new Set([...entries, ...listed]), ({ file }) => realPath(file));
  const translate = ({ file, command, directory }: Entry): CompileCommand => {
    const origin = `the command for ${file} in ${path}`;
    const words = typeof command === "string" ? splitWords(command, origin) : command;
    return translateCommand(words, directory);
  };
  return {
    inputs: [path, ...listed.map(({ file }) => file).filter((file) => UNITY_SOURCE.test(file))],
    files: [...new Set(entries.map((entry) => entry.file))],
    commandFor(file) {
      const [own, ...later] = byFile.get(realPath(file)) ?? [];
      if (!own) {
        const [entry] = byFile.get(nearest(realPath(file), byFile.keys()) ?? "") ?? [];
        if (!entry) return undefined;
        return { ...translate(entry), language: undefined, warning: notListed(file, entry.file) };
      }
      const command = translate(own);
      if (own.chosen) return command;
      // Another target's response file need not exist yet.
      const others = later.flatMap((entry) => attempt(() => translate(entry)) ?? []);
      const agree = others.every((other) => meaningOf(other) === meaningOf(command));
      return agree ? command : { ...command, warning: listedTwice(file) };
    },
  };
}

export function translateCommand(words: string[], directory: string): CompileCommand {
  // Launchers and the compiler are no options, so the translation drops them by itself.
  const programs = words.slice(
    0,
    words.findIndex((word) => /^[-@]/.test(word)),
  );
  const compiler = programs.find((word) => COMPILER.test(basename(word)));
  const isNvcc = basename(compiler ?? "").startsWith("nvcc");
  const flags = translateFlags(words, directory, isNvcc);
  return {
    ...flags,
    // The default of GCC and clang, which CMake does not spell out.
    standard: flags.standard ?? (isNvcc ? undefined : "gnu++17"),
    compiler: compiler?.includes("/") ? resolve(directory, compiler) : compiler,
    namesPrecompiledHeader: words.some((word) => /^-(Winvalid|include)-pch$/.test(word)),
  };
}

/** Without the macro by which CMake marks every shared target. */
function meaningOf({ arguments: words }: CompileCommand): string {
  return JSON.stringify(parseFlags(words).filter(({ value = "" }) => !/^\w+_EXPORTS$/.test(value)));
}

function notListed(file: string, neighbour: string): Diagnostic {
  return {
    severity: "warning",
    code: "borrowed-flags",
    message: `the compilation database does not list this file, so it gets the flags of ${neighbour}`,
    remedy: "Add it to a target and configure the build again, or leave it out.",
    location: { file, line: 1, column: 1 },
  };
}

function listedTwice(file: string): Diagnostic {
  return {
    severity: "warning",
    code: "ambiguous-flags",
    message:
      "the compilation database lists this file with different flags, and the first are used",
    remedy: "Pass a database that has only this library's entry, or use ffi_gen_add_sdk in CMake.",
    location: { file, line: 1, column: 1 },
  };
}

function membersOf(entry: Entry): Entry[] {
  if (!UNITY_SOURCE.test(entry.file)) return [entry];
  const text = readBuildFile(entry.file, "unity source", "Configure the build again to write it.");
  return [...text.matchAll(/^#include\s*["<](.+\.(?:c|cc|cpp|cxx|c\+\+|cu))[">]$/gim)].map(
    ([, name = ""]) => ({ ...entry, file: resolve(dirname(entry.file), name) }),
  );
}

function parseEntries(text: string, path: string): Entry[] {
  const invalid = (what: string) =>
    inputError({ code: "bad-compile-commands", message: `${path} ${what}`, remedy: REMEDY });
  let json: unknown;
  try {
    json = parseJson(text);
  } catch (error) {
    throw invalid(`is not valid JSON: ${(error as Error).message}`);
  }
  if (!Array.isArray(json)) throw invalid("must hold an array of compile commands");
  return json.map((item: unknown, index) => {
    const fields = (item ?? {}) as Record<string, unknown>;
    const { file, directory = "." } = fields;
    const command = fields["arguments"] ?? fields["command"];
    const lacks = (what: string) => invalid(`has no ${what} in entry ${index + 1}`);
    if (typeof file !== "string") throw lacks('"file" string');
    if (typeof directory !== "string") throw lacks('"directory" string');
    if (typeof command !== "string" && !isWordList(command)) {
      throw lacks('"command" string or "arguments" list of strings');
    }
    const folder = resolve(dirname(path), directory);
    return {
      file: resolve(folder, file),
      directory: folder,
      command,
      chosen: fields["chosen"] === true,
    };
  });
}

/** A database that was edited by hand may have comments and trailing commas. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (strictError) {
    const { parse } = createRequire(import.meta.url)("jsonc-parser") as typeof Jsonc;
    const errors: Jsonc.ParseError[] = [];
    const json: unknown = parse(text, errors, { allowTrailingComma: true });
    if (errors.length > 0) throw strictError;
    return json;
  }
}

function isWordList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((word) => typeof word === "string");
}

/** Prefers the same language, then the deepest common folder, then the same name before the dot. */
function nearest(file: string, paths: Iterable<string>): string | undefined {
  const folders = dirname(file).split(sep);
  const stem = (path: string) => basename(path, extname(path));
  let best: { score: number; path: string } | undefined;
  for (const path of paths) {
    const others = dirname(path).split(sep);
    const differs = folders.findIndex((folder, depth) => folder !== others[depth]);
    const score =
      (languageOf(path) === languageOf(file) ? 1e6 : 0) +
      (differs < 0 ? folders.length : differs) * 1e3 -
      others.length * 2 +
      (stem(path) === stem(file) ? 1 : 0);
    if (!best || score > best.score || (score === best.score && path < best.path)) {
      best = { score, path };
    }
  }
  return best?.path;
}
