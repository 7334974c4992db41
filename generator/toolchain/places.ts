import { execFileSync, spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { inputError, type InputError } from "../model/diagnostic.js";
import { INCLUDE_VARIABLES, PACKAGE_ROOT } from "../support/environment.js";
import { FileView } from "../support/file-view.js";

/** The outcome of looking for one part of the toolchain. */
export interface Search<T> {
  name: string;
  found?: T;
  /** Every place that was looked at, in order. */
  tried: string[];
  remedy: string;
}

export function required<T>(search: Search<T>): T {
  if (search.found === undefined) throw notFound(search);
  return search.found;
}

export function notFound({ name, tried, remedy }: Search<unknown>): InputError {
  return inputError({
    code: "missing-tool",
    message: `${name} not found. Tried:${tried.map((place) => `\n    ${place}`).join("")}`,
    remedy,
  });
}

/** The first place that `inspect` accepts. Places are lazy, so costly ones cost nothing unused. */
export function firstOf<T>(
  places: Iterable<string>,
  tried: string[],
  inspect: (place: string) => T | undefined,
): T | undefined {
  const seen = new Set<string>();
  for (const place of places) {
    if (seen.has(place)) continue;
    seen.add(place);
    tried.push(place);
    const found = inspect(place);
    if (found !== undefined) return found;
  }
  return undefined;
}

export function ancestors(start: string): string[] {
  const parent = dirname(start);
  return parent === start ? [start] : [start, ...ancestors(parent)];
}

/** The entries of a folder whose names match, as paths, the highest version first. */
export function entriesOf(folder: string, pattern = /./): string[] {
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch {
    return [];
  }
  // Padding compares numbers by value without Intl, which is slow to start and follows the locale.
  const padded = (name: string) => name.replace(/\d+/g, (digits) => digits.padStart(10, "0"));
  return names
    .filter((name) => pattern.test(name))
    .sort((a, b) => (padded(a) < padded(b) ? 1 : -1))
    .map((name) => join(folder, name));
}

/** The active virtual environment, each `.venv` above us, and the active conda environment. */
export function environments(): string[] {
  const { VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  const nearby = [...ancestors(process.cwd()), PACKAGE_ROOT].map((folder) => join(folder, ".venv"));
  return [VIRTUAL_ENV, ...nearby.filter((folder) => existsSync(folder)), CONDA_PREFIX].flatMap(
    (prefix) => (prefix ? [resolve(prefix)] : []),
  );
}

/** What a checkout's set-up has installed. */
export function checkoutTools(): string[] {
  return entriesOf(join(PACKAGE_ROOT, ".tools"));
}

export function sitePackages(prefix: string): string[] {
  return entriesOf(join(prefix, "lib"), /^python3/).map((python) => join(python, "site-packages"));
}

export function pathFolders(variable = "PATH"): string[] {
  const folders = (process.env[variable] ?? "").split(delimiter);
  return folders.filter(Boolean).map((folder) => resolve(folder));
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A command's file: the path itself if it is one, else the first of that name on PATH. */
export function locateProgram(command: string): string | undefined {
  const folders = command.includes("/") ? ["."] : pathFolders();
  return folders.map((folder) => resolve(folder, command)).find(isProgram);
}

/** What a program prints, or nothing if it is missing or fails. */
export function outputOf(command: string, args: string[]): string | undefined {
  try {
    return execFileSync(command, args, {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
      timeout: 20_000,
      maxBuffer: 1 << 26,
      env: { ...process.env, LC_ALL: "C" },
    }).trim();
  } catch {
    return undefined;
  }
}

const reports = new Map<string, string | undefined>();

/** What `--version` prints. A process asks each file once. */
export function versionOf(program: string): string | undefined {
  const key = JSON.stringify([program, new FileView().stamp(program), process.env["PATH"]]);
  if (!reports.has(key)) reports.set(key, outputOf(program, ["--version"]));
  return reports.get(key);
}

/** What a compiler says of itself on stderr, without the variables that add to its flags. */
export function askCompiler(program: string, args: string[]): string | undefined {
  const { PATH, NVCC_CCBIN } = process.env;
  const key = JSON.stringify([program, new FileView().stamp(program), args, PATH, NVCC_CCBIN]);
  if (!reports.has(key)) {
    const unset = [...INCLUDE_VARIABLES, "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];
    const { status, stderr } = spawnSync(program, args, {
      encoding: "utf8",
      stdio: ["ignore", "ignore", "pipe"],
      timeout: 60_000,
      env: {
        ...process.env,
        ...Object.fromEntries(unset.map((name) => [name, undefined])),
        LC_ALL: "C",
      },
    });
    reports.set(key, status === 0 ? stderr : undefined);
  }
  return reports.get(key);
}
