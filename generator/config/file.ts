import { existsSync } from "node:fs";
import { extname, join } from "node:path";
import { inputError, type InputError, type SourceLocation } from "../model/diagnostic.js";
import { PACKAGE_ROOT } from "../support/environment.js";
import { readText } from "../support/text-file.js";

export const CONFIG_NAMES = ["ts", "mts", "js", "mjs", "json"].map(
  (extension) => `ffi-gen.config.${extension}`,
);

const MAX_DEPTH = 32;

export interface ConfigFile {
  path: string;
  /** Not validated yet. */
  value: unknown;
  /** The file itself and the project's modules that it imports. */
  dependencies: string[];
  /** Where a setting stands, as near as the text shows. */
  locate(keys: (string | number)[]): SourceLocation;
}

export function findConfigFile(folder: string): string | undefined {
  const found = CONFIG_NAMES.filter((name) => existsSync(join(folder, name)));
  if (found.length > 1) {
    throw inputError({
      code: "ambiguous-config",
      message: `${folder} holds ${found.join(" and ")}`,
      remedy: "Remove all but one, or choose with --config.",
    });
  }
  return found[0] && join(folder, found[0]);
}

export async function readConfigFile(path: string): Promise<ConfigFile> {
  const text = readText(path, "config", "Check the path; `ffi-gen init` writes a config.");
  const loaded = /^\.jsonc?$/i.test(extname(path))
    ? { value: await parseJson(path, text), dependencies: [path] }
    : await evaluate(path, text);
  return { path, ...loaded, locate: (keys) => locationAt(path, text, offsetOf(text, keys)) };
}

/** JSON as editors accept it in settings: with comments and trailing commas. */
async function parseJson(path: string, text: string): Promise<unknown> {
  const { parse, printParseErrorCode, visit } = await import("jsonc-parser");
  const invalid = (offset: number, message: string, remedy: string): InputError =>
    inputError({ code: "bad-config", message, remedy, location: locationAt(path, text, offset) });
  const options = { allowTrailingComma: true };
  const keysOfOpenObjects: Set<string>[] = [];
  let depth = 0;
  const descend = (offset: number): void => {
    if (++depth > MAX_DEPTH) {
      throw invalid(offset, `the config nests deeper than ${MAX_DEPTH} levels`, "Flatten it.");
    }
  };
  visit(
    text,
    {
      onArrayBegin: descend,
      onArrayEnd: () => depth--,
      onObjectBegin(offset) {
        descend(offset);
        keysOfOpenObjects.push(new Set());
      },
      onObjectEnd() {
        depth--;
        keysOfOpenObjects.pop();
      },
      onObjectProperty(key, offset) {
        const keys = keysOfOpenObjects.at(-1);
        if (keys?.has(key)) throw invalid(offset, `"${key}" is given twice`, "Merge the two.");
        keys?.add(key);
      },
      onError(code, offset) {
        const what = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        const remedy =
          "Keys and strings take straight double quotes, and commas stand between entries.";
        throw invalid(offset, `the config is not valid JSON: ${what}`, remedy);
      },
    },
    options,
  );
  return parse(text, [], options);
}

type Loaded = Pick<ConfigFile, "value" | "dependencies">;

async function evaluate(path: string, text: string): Promise<Loaded> {
  return evaluateModule(path, text, { fsCache: true })
    .catch((error: unknown) => {
      // jiti fails when it cannot write its own cache, as on a full disk.
      if (!(error instanceof Error && "syscall" in error)) throw error;
      return evaluateModule(path, text, { fsCache: false });
    })
    .catch((error: unknown) => {
      throw evaluationError(path, error);
    });
}

async function evaluateModule(
  path: string,
  text: string,
  { fsCache }: { fsCache: boolean },
): Promise<Loaded> {
  const { createJiti } = await import("jiti");
  const ownModule = join(PACKAGE_ROOT, "dist/config/config.js");
  const jiti = createJiti(path, {
    // A config works without a local installation, as under a global ffi-gen or CMake.
    alias: { "@ffi-gen/cli": ownModule },
    interopDefault: false,
    fsCache,
  });
  const before = new Set([ownModule, ...Object.keys(jiti.cache)]);
  const imported = (): string[] =>
    Object.keys(jiti.cache).filter((file) => !before.has(file) && !file.includes("/node_modules/"));
  try {
    const options = { filename: path, async: true, forceTranspile: true };
    const exports = (await jiti.evalModule(text, options)) as { default?: unknown };
    if (exports.default === undefined) throw new Error("it has no `export default`");
    return { value: await exports.default, dependencies: [...new Set([path, ...imported()])] };
  } finally {
    // Under --watch the next reading must see the files as they are then.
    for (const file of imported()) Reflect.deleteProperty(jiti.cache, file);
  }
}

function evaluationError(path: string, error: unknown): InputError {
  const { message, stack = "" } = error instanceof Error ? error : new Error(String(error));
  const [, line = 1, column = 1] = /^(\d+):(\d+)/.exec(stack.split(`${path}:`).at(1) ?? "") ?? [];
  // What runs has been compiled, which keeps the lines but not the columns.
  const exactColumn = message.startsWith("ParseError") ? Number(column) : 1;
  return inputError({
    code: "bad-config",
    message: `cannot load the config: ${message.split("\n")[0]?.trim()}`,
    location: { file: path, line: Number(line), column: Math.max(1, exactColumn) },
    remedy: "It must run, and end in `export default defineConfig({ ... })`.",
  });
}

/** Follows the keys down the text. A config that computes a key stops the search early. */
function offsetOf(text: string, keys: (string | number)[]): number {
  let offset = 0;
  for (const key of keys.filter((key) => typeof key === "string")) {
    const name = key.replace(/[^\w\s]/g, "\\$&");
    const pattern = new RegExp(`(["'\`])${name}\\1|(?<![\\w.$])${name}(?=\\s*:)`, "g");
    pattern.lastIndex = offset;
    offset = pattern.exec(text)?.index ?? offset;
  }
  return offset;
}

function locationAt(file: string, text: string, offset: number): SourceLocation {
  const lines = text.slice(0, offset).split("\n");
  return { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
