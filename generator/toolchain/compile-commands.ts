import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import { parse, type ParseError } from "jsonc-parser";
import { inputError } from "../model/diagnostic.js";
import { translateFlags, type ParseFlags } from "./flags.js";
import { languageOf } from "./language.js";
import { realPath } from "../support/real-path.js";
import { readBuildFile } from "../support/text-file.js";
import { splitWords } from "./words.js";

export interface CompileCommand extends ParseFlags {
  /** The program that it runs, if that is known for a compiler: a name, or an absolute path. */
  compiler?: string;
  namesPrecompiledHeader: boolean;
  /** The file whose command this is, if it is another's. */
  borrowedFrom?: string;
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
  // Of several entries for one file the first counts.
  const byFile = new Map(
    [...entries, ...listed].toReversed().map((entry) => [realPath(entry.file), entry]),
  );
  return {
    inputs: [path, ...listed.map(({ file }) => file).filter((file) => UNITY_SOURCE.test(file))],
    files: [...new Set(entries.map((entry) => entry.file))],
    commandFor(file) {
      const own = byFile.get(realPath(file));
      const entry = own ?? nearest(realPath(file), byFile);
      if (!entry) return undefined;
      const { command, directory } = entry;
      const origin = `the command for ${entry.file} in ${path}`;
      const words = typeof command === "string" ? splitWords(command, origin) : command;
      const translated = translateCommand(words, directory);
      return own ? translated : { ...translated, language: undefined, borrowedFrom: entry.file };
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
  return {
    ...translateFlags(words, directory, basename(compiler ?? "").startsWith("nvcc")),
    compiler: compiler?.includes("/") ? resolve(directory, compiler) : compiler,
    namesPrecompiledHeader: words.some((word) => /^-(Winvalid|include)-pch$/.test(word)),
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
    return { file: resolve(folder, file), directory: folder, command };
  });
}

/** A database that was edited by hand may have comments and trailing commas. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (strictError) {
    const errors: ParseError[] = [];
    const json: unknown = parse(text, errors, { allowTrailingComma: true });
    if (errors.length > 0) throw strictError;
    return json;
  }
}

function isWordList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((word) => typeof word === "string");
}

/** Prefers the same language, then the deepest common folder, then the same name before the dot. */
function nearest(file: string, byFile: Map<string, Entry>): Entry | undefined {
  const folders = dirname(file).split(sep);
  const stem = (path: string) => basename(path, extname(path));
  let best: { score: number; path: string } | undefined;
  for (const path of byFile.keys()) {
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
  return best && byFile.get(best.path);
}
