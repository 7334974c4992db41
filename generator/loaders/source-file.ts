// What `import "./axpy.cu"` gives, for Node's hook and for Vite's plugin.
import { existsSync, readFileSync } from "node:fs";
import { join, parse, sep } from "node:path";
import type { TextFile } from "../backend/options.js";
import type { CompileSettings } from "../config/config.js";
import { loadProject, type Library } from "../config/project.js";
import { listSources } from "../config/sources.js";
import type { InputError } from "../model/diagnostic.js";
import { attempt } from "../support/attempt.js";
import { inTheWay } from "../support/output/changes.js";
import { hasNotice } from "../support/output/manifest.js";
import { realPath } from "../support/real-path.js";
import type { BuildModes } from "../toolchain/compile/commands.js";
import { sourceModule, warn } from "./module.js";

export const IMPORTABLE = /\.(cu|cc|cpp|cxx)$/;

/** Compile settings add to the config file's. */
export interface ImportOptions extends CompileSettings, BuildModes {
  /** Default: the project's `ffi-gen.config.*`, if there is one. `false` reads none. */
  configFile?: string | false;
}

/** Returns the code of the module, and keeps its declaration file beside `file` up to date. */
export async function importSourceFile(
  file: string,
  cwd: string,
  { configFile, debug, sanitize, ...settings }: ImportOptions,
  onInputs?: (paths: string[]) => void,
): Promise<string> {
  const whole = await loadProject({ settings, cwd, configFile });
  onInputs?.(whole.configFiles);
  // With several libraries, a file that is in none gets the settings that they share.
  const compiledAs =
    (await libraryOf(file, whole.libraries)) ??
    (await loadProject({ settings: { ...settings, sources: file }, cwd, configFile })).libraries[0];
  const { dir, name, ext } = parse(file);
  const library = { ...(compiledAs as Library), name, files: compiledAs?.files.slice(0, -1) ?? [] };
  const isInstalled = dir.split(sep).includes("node_modules");
  const declarationFile = isInstalled ? undefined : join(dir, `${name}.d${ext}.ts`);

  const request = { project: whole, library, sources: [file], declarationFile, debug, sanitize };
  const { code, declarations } = await sourceModule(request, onInputs);
  if (declarationFile) await writeDeclarations(declarationFile, declarations);
  return code;
}

async function libraryOf(file: string, libraries: Library[]): Promise<Library | undefined> {
  if (libraries.length === 1) return libraries[0];
  for (const library of libraries) {
    if ((await listSources(library)).map(realPath).includes(realPath(file))) return library;
  }
  return undefined;
}

/** The program runs without them, so a failure is only a warning. */
async function writeDeclarations(declarationFile: string, files: TextFile[]): Promise<void> {
  const pathOf = ({ path }: TextFile): string => join(declarationFile, "..", path);
  const outdated = files.filter(
    (file) =>
      attempt(() => readFileSync(pathOf(file), "utf8").replaceAll("\r\n", "\n")) !== file.text,
  );
  if (outdated.length === 0) return;
  if (existsSync(declarationFile) && !attempt(() => hasNotice(readFileSync(declarationFile)))) {
    return warn([inTheWay(declarationFile)]);
  }
  const { replaceFile } = await import("../support/output/write.js");
  try {
    for (const file of outdated) replaceFile(pathOf(file), file.text);
  } catch (error) {
    warn((error as InputError).diagnostics);
  }
}
