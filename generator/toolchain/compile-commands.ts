import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import { parse, type ParseError } from "jsonc-parser";
import { inputError } from "../model/diagnostic.js";
import { translateFlags, type ParseFlags } from "./flags.js";
import { realPath } from "../support/real-path.js";
import { readBuildFile } from "../support/text-file.js";
import { splitWords } from "./words.js";

export interface CompileCommand extends ParseFlags {
  /** The nvcc that the command runs, if it runs one. */
  nvcc?: string;
}

export interface CompilationDatabase {
  path: string;
  /** Every source that it lists, absolute. */
  files: string[];
  /** A file that is not listed, such as a header, borrows the flags of its nearest neighbour. */
  commandFor(file: string): CompileCommand | undefined;
}

interface Entry {
  file: string;
  directory: string;
  command: string | string[];
}

const REMEDY = "Have the build write it: `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`.";

/** `location` is a `compile_commands.json`, or the folder that holds one. */
export function loadCompileCommands(location: string): CompilationDatabase {
  const isFolder = existsSync(`${location}/`);
  const path = isFolder ? join(location, "compile_commands.json") : location;
  const entries = parseEntries(readBuildFile(path, "compilation database", REMEDY), path);
  // Of several entries for one file the first counts.
  const byFile = new Map(entries.toReversed().map((entry) => [realPath(entry.file), entry]));
  return {
    path,
    files: [...new Set(entries.map((entry) => entry.file))],
    commandFor(file) {
      const own = byFile.get(realPath(file));
      const entry = own ?? nearest(realPath(file), byFile);
      if (!entry) return undefined;
      const command = translate(entry, path);
      return own ? command : { ...command, language: undefined };
    },
  };
}

function parseEntries(text: string, path: string): Entry[] {
  const fault = (what: string) =>
    inputError({ code: "bad-compile-commands", message: `${path} ${what}`, remedy: REMEDY });
  let json: unknown;
  try {
    json = parseJson(text);
  } catch (error) {
    throw fault(`is not valid JSON: ${(error as Error).message}`);
  }
  if (!Array.isArray(json)) throw fault("must hold an array of compile commands");
  return json.map((item: unknown, index) => {
    const fields = (item ?? {}) as Record<string, unknown>;
    const { file, directory = "." } = fields;
    const command = fields["arguments"] ?? fields["command"];
    const lacks = (what: string) => fault(`has no ${what} in entry ${index + 1}`);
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

function translate({ file, directory, command }: Entry, path: string): CompileCommand {
  const words =
    typeof command === "string"
      ? splitWords(command, `the command for ${file} in ${path}`)
      : command;
  // Launchers and the compiler are no options, so the translation drops them by itself.
  const nvcc = words.find((word) => /^nvcc(\.exe)?$/.test(basename(word)) && !word.startsWith("-"));
  return {
    ...translateFlags(words, directory, nvcc !== undefined),
    nvcc: nvcc?.includes("/") ? resolve(directory, nvcc) : nvcc,
  };
}

/** Prefers the same language, then the deepest common folder, then the same name before the dot. */
function nearest(file: string, byFile: Map<string, Entry>): Entry | undefined {
  const folders = dirname(file).split(sep);
  const language = (path: string) => /\.(cu(?=h?$)|c$)/.exec(path)?.[1];
  const stem = (path: string) => basename(path, extname(path));
  let best: { score: number; path: string } | undefined;
  for (const path of byFile.keys()) {
    const others = dirname(path).split(sep);
    const differs = folders.findIndex((folder, depth) => folder !== others[depth]);
    const score =
      (language(path) === language(file) ? 1e6 : 0) +
      (differs < 0 ? folders.length : differs) * 1e3 -
      others.length * 2 +
      (stem(path) === stem(file) ? 1 : 0);
    if (!best || score > best.score || (score === best.score && path < best.path)) {
      best = { score, path };
    }
  }
  return best && byFile.get(best.path);
}
