import { basename, dirname, resolve } from "node:path";
import { compareText } from "../model/collections.js";
import { InputError, type SourceLocation } from "../model/diagnostic.js";
import type { Matchers } from "../model/matcher.js";
import type { CompileOptions } from "../toolchain/plan.js";
import type {
  BuildSettings,
  Config,
  LibraryConfig,
  PackageConfig,
  TemplateInstances,
} from "./config.js";
import { findConfigFile, readConfigFile, type ConfigFile } from "./file.js";
import { anchorFlags, anchorIfPresent } from "./flags.js";

/** A call that cannot mean anything. The command exits 2. */
export class UsageError extends InputError {
  constructor(message: string, remedy: string) {
    super([{ severity: "error", code: "usage", message, remedy }]);
  }
}

export interface SourcePatterns {
  patterns: string[];
  /** Where relative patterns start. */
  base: string;
}

/** Every path is absolute. */
export interface Library {
  /** Its key in the config's `libraries`. */
  name?: string;
  sources: SourcePatterns;
  /** In the order to open them, the library itself last. */
  files: string[];
  compile: CompileOptions & { matchers?: Matchers };
  build: Required<BuildSettings>;
  instances?: TemplateInstances;
}

/** What one run works on: the config file with the caller's settings on top. */
export interface Project extends Pick<
  Config,
  | "include"
  | "exclude"
  | "renames"
  | "modules"
  | "types"
  | "contracts"
  | "naming"
  | "int64"
  | "threadSafe"
  | "out"
> {
  folder: string;
  libraries: Library[];
  package?: PackageConfig;
  configFiles: string[];
  locate(keys: (string | number)[]): SourceLocation | undefined;
}

export interface ProjectRequest {
  /** Settings that win over the file's. Compile settings add to the file's. */
  settings: Config;
  cwd: string;
  /** By default the one in `cwd`, if there is one. */
  configFile?: string | false;
}

export async function loadProject({ settings, cwd, configFile }: ProjectRequest): Promise<Project> {
  const path = configFile ?? findConfigFile(cwd);
  const file = path ? await readConfigFile(resolve(cwd, path)) : undefined;
  const saved = file ? await validated(file.value, file) : {};
  const folder = file ? dirname(file.path) : cwd;
  const packageConfig = { ...asPackage(saved.package), ...asPackage(settings.package) };
  const out = settings.out ? resolve(cwd, settings.out) : saved.out && resolve(folder, saved.out);
  return {
    include: settings.include ?? saved.include,
    exclude: settings.exclude ?? saved.exclude,
    renames: { ...saved.renames, ...settings.renames },
    modules: { ...saved.modules, ...settings.modules },
    types: { ...saved.types, ...settings.types },
    contracts: { ...saved.contracts, ...settings.contracts },
    naming: settings.naming ?? saved.naming,
    threadSafe: settings.threadSafe ?? saved.threadSafe,
    int64: settings.int64 ?? saved.int64,
    package: packageConfig.name ? { ...packageConfig, name: packageConfig.name } : undefined,
    out,
    folder,
    libraries: librariesOf({ config: saved, base: folder }, { config: settings, base: cwd }),
    configFiles: file?.dependencies ?? [],
    locate: (keys) => file?.locate(keys),
  };
}

/** A config from `file`, or without one the options of `generate()`. */
export async function validated(value: unknown, file?: ConfigFile): Promise<Config> {
  const { findErrors } = await import("./schema.js");
  const errors = findErrors(value, file ? "config" : "options");
  if (errors.length === 0) return value as Config;
  throw new InputError(
    errors.map(({ path, ...error }) => ({
      severity: "error",
      code: "bad-config",
      ...error,
      ...(file && { location: file.locate(path) }),
    })),
  );
}

interface Origin<Settings = LibraryConfig> {
  config: Settings;
  base: string;
}

function librariesOf(saved: Origin<Config>, given: Origin<Config>): Library[] {
  const { sources, lib, libraries } = given.config;
  const owner = libraries ? given : saved;
  const named = Object.entries(owner.config.libraries ?? {});
  // The caller's sources cannot be for one of several libraries, so they stand for a new one.
  if (named.length === 0 || (named.length > 1 && sources)) {
    return [merge(undefined, [saved, given])];
  }
  if (named.length > 1 && lib) {
    throw new UsageError(
      "--lib cannot tell which of the config's libraries it is for",
      "Set `lib` in the config, or name the sources too.",
    );
  }
  const shared = libraries
    ? { ...saved.config, sources: undefined, lib: undefined, instances: undefined }
    : saved.config;
  return named
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, config]) =>
      merge(name, [{ ...saved, config: shared }, { config, base: owner.base }, given]),
    );
}

/** For a single value the last origin wins. Lists of compile settings are concatenated. */
function merge(name: string | undefined, origins: Origin[]): Library {
  const last = <T>(pick: (origin: Origin) => T | undefined): T | undefined =>
    origins.map(pick).findLast((value) => value !== undefined);
  const all = (pick: (origin: Origin) => string[] | undefined): string[] =>
    origins.flatMap((origin) => pick(origin) ?? []);
  const paths = (list: string | string[] | undefined, base: string): string[] | undefined =>
    list === undefined ? undefined : [list].flat().map((path) => resolve(base, path));

  const files = last(({ config, base }) => paths(config.lib, base)) ?? [];
  return {
    name,
    files,
    sources: last(({ config: { sources }, base }) =>
      sources ? { patterns: [sources].flat(), base } : undefined,
    ) ?? { patterns: [], base: "." },
    instances: last(
      ({ config: { instances }, base }) =>
        instances && {
          ...instances,
          file: resolve(base, instances.file),
          includes: instances.includes.map((header) => anchorIfPresent(header, base)),
        },
    ),
    compile: {
      includeDirectories: all(({ config, base }) => paths(config.includeDirectories, base)),
      defines: all(({ config }) => config.defines),
      flags: all(({ config, base }) => anchorFlags(config.flags, base)),
      compileCommands: last(({ config, base }) => paths(config.compileCommands, base))?.[0],
      matchers: Object.fromEntries(
        origins.flatMap(({ config }) => Object.entries(config.matchers ?? {})),
      ),
      precompiledHeader: last(
        ({ config: { precompiledHeader }, base }) =>
          precompiledHeader && anchorIfPresent(precompiledHeader, base),
      ),
    },
    build: {
      hostFlags: all(({ config, base }) => anchorFlags(config.build?.hostFlags, base)),
      nvccFlags: all(({ config, base }) => anchorFlags(config.build?.nvccFlags, base)),
      linkFlags: all(({ config, base }) => anchorFlags(config.build?.linkFlags, base)),
    },
  };
}

/** What the model and the SDK's `load` call a library. */
export function nameOf({ name, files }: Library): string {
  return (
    name ?? (basename(files.at(-1) ?? "").replace(/^lib|\.(so(\.\d+)*|dylib)$/g, "") || "main")
  );
}

function asPackage(setting: Config["package"]): Partial<PackageConfig> | undefined {
  return typeof setting === "string" ? { name: setting } : setting;
}
