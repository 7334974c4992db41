// Each function loads its code when it is called, since a config file imports this module too.
import { resolve } from "node:path";
import type { BuildResult, BuildSwitches } from "./commands/pipeline/build.js";
import type { GenerateResult } from "./commands/pipeline/generate.js";
import type { RunOptions } from "./commands/pipeline/library.js";
import type { ModelResult } from "./commands/pipeline/model.js";
import type { Config } from "./config/config.js";
import type { Project } from "./config/project.js";
import type { InlineModule, InlineOptions } from "./loaders/inline.js";
import { throwOnErrors } from "./model/diagnostic.js";

export { defineConfig } from "./config/config.js";
export type {
  BuildSettings,
  Config,
  LibraryConfig,
  PackageConfig,
  SignatureOverride,
  StatedContract,
  TemplateInstances,
} from "./config/config.js";
export { InputError, type Diagnostic, type SourceLocation } from "./model/diagnostic.js";
export type { Model } from "./model/model.js";
export type { BuildResult, GenerateResult, InlineModule, InlineOptions, ModelResult };

/** Any setting of a config, which then wins over the config file's, and how to run. */
export interface ProjectOptions extends Config, RunOptions {
  /** Where relative paths start. Default: the working folder. */
  cwd?: string;
  /** Default: the `ffi-gen.config.*` in `cwd`, if there is one. `false` reads none. */
  configFile?: string | false;
}

export interface GenerateOptions extends ProjectOptions {
  /** Writes nothing, and reports in the result what would change. */
  check?: boolean;
}

export interface BuildOptions extends ProjectOptions, BuildSwitches {}

/**
 * Does what `ffi-gen generate` does, and prints nothing.
 * @throws {InputError} for an error in the sources, settings or set-up. The SDK is then unchanged.
 */
export async function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  const project = await projectOf(options);
  const { generateProject } = await import("./commands/pipeline/generate.js");
  return generateProject(project, { ...runOptionsOf(options), check: options.check });
}

/**
 * Does what `ffi-gen build` does, and prints nothing.
 * @throws {InputError} for an error in the sources, settings or set-up. The SDK is then unchanged.
 */
export async function build(options: BuildOptions = {}): Promise<BuildResult> {
  const project = await projectOf(options);
  const { buildProject } = await import("./commands/pipeline/build.js");
  const { debug, sanitize, verify } = options;
  return buildProject(project, { ...runOptionsOf(options), debug, sanitize, verify });
}

/**
 * The model that `ffi-gen inspect --json` prints, with the config applied.
 * @throws {InputError} for an error in the sources, settings or set-up.
 */
export async function readModel(options: ProjectOptions = {}): Promise<ModelResult> {
  const project = await projectOf(options);
  const pipeline = await import("./commands/pipeline/model.js");
  await pipeline.refreshShims(project);
  const result = await pipeline.readModel(project, runOptionsOf(options));
  throwOnErrors(result.diagnostics);
  return result;
}

/**
 * Compiles and loads source text, and returns its functions with the checks of an SDK. The result is
 * cached by content, and edited text loads beside the earlier text.
 * @throws {InputError} for an error in the text, whose lines are those of `inline.cc` and `inline.cu`.
 */
export async function loadInline<Name extends string = string>(
  options: InlineOptions<Name>,
): Promise<InlineModule<Name>> {
  return (await import("./loaders/inline.js")).loadInline(options);
}

async function projectOf(options: ProjectOptions): Promise<Project> {
  const { loadProject, validated } = await import("./config/project.js");
  await validated(options);
  const { cwd = ".", configFile } = options;
  return loadProject({ settings: options, cwd: resolve(cwd), configFile });
}

function runOptionsOf({ jobs, cache, onProgress }: RunOptions): RunOptions {
  return { jobs, cache, onProgress };
}
