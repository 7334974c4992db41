import { existsSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { inputError } from "../model/diagnostic.js";
import { loadCompileCommands } from "../toolchain/compile-commands.js";
import { realPath } from "../support/real-path.js";
import type { Library, SourcePatterns } from "./project.js";

const EXTENSIONS = ["cc", "cpp", "cxx", "c++", "cu", "c"];
export const SOURCE_NAME = new RegExp(`\\.(${EXTENSIONS.join("|").replaceAll("+", "\\+")})$`);
/** CMake leaves sources of its own there, which it compiled to identify the compiler. */
const SKIPPED_FOLDERS = ["node_modules", "CMakeFiles"];

/**
 * A library's source files, absolute and sorted, its shim among them. With no patterns, they are
 * the files of its compilation database.
 */
export async function listSources({ sources, compile, instances }: Library): Promise<string[]> {
  const wanted = sources.patterns.filter((pattern) => !pattern.startsWith("!"));
  const unwanted = sources.patterns.filter((pattern) => pattern.startsWith("!"));
  const files: string[] = instances && existsSync(instances.file) ? [instances.file] : [];
  for (const pattern of wanted) {
    const matches = await expand(pattern, sources.base);
    if (matches.length === 0) throw noSources(pattern, sources.base);
    files.push(...matches);
  }
  if (wanted.length === 0 && compile.compileCommands) {
    const listed = loadCompileCommands(compile.compileCommands).files;
    files.push(...listed.filter((file) => SOURCE_NAME.test(file)));
  }
  // Of several ways to one file, the first in order counts.
  const lastFirst = files.sort().reverse();
  const byRealPath = new Map(lastFirst.map((file) => [realPath(file), file]));
  for (const pattern of unwanted) {
    for (const file of await expand(pattern.slice(1), sources.base))
      byRealPath.delete(realPath(file));
  }
  if (byRealPath.size === 0 && sources.patterns.length > 0) {
    throw noSources(sources.patterns.join(" "), sources.base);
  }
  return [...byRealPath.values()].sort();
}

/** The folders in which a new file could become a source. */
export function sourceFolders({ patterns, base }: SourcePatterns): string[] {
  return patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .map((pattern) => {
      const literal = existsSync(resolve(base, pattern));
      return resolve(base, literal ? pattern : pattern.replace(/[^/]*[*?[{(].*$/s, ""));
    })
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
}

export function isSkippedFolder(name: string): boolean {
  return name.startsWith(".") || SKIPPED_FOLDERS.includes(name);
}

/** A path that exists is no glob, whatever brackets its name holds. */
async function expand(pattern: string, base: string): Promise<string[]> {
  const path = resolve(base, pattern);
  const exists = existsSync(path);
  if (exists && !statSync(path).isDirectory()) return [path];
  const { glob } = await import("tinyglobby");
  const skipped = SKIPPED_FOLDERS.filter((name) => exists || !pattern.split(sep).includes(name));
  const files = await glob(exists ? "**/*" : pattern, {
    cwd: exists ? path : base,
    absolute: true,
    expandDirectories: false,
    ignore: skipped.map((name) => `**/${name}/**`),
  });
  // `src/**` means the sources there; `src/*.cuh` means just what it says.
  return exists || pattern.endsWith("*") ? files.filter((file) => SOURCE_NAME.test(file)) : files;
}

function noSources(pattern: string, base: string): Error {
  return inputError({
    code: "no-sources",
    message: `no source file matches "${pattern}" in ${base}`,
    remedy: `Name a file, a glob, or a folder that holds ${EXTENSIONS.map((end) => `.${end}`).join(", ")} files.`,
  });
}
