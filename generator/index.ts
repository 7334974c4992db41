import { resolve } from "node:path";
import type { Config } from "./config/config.js";
import { loadProject, validated } from "./config/project.js";
import { generateProject, type GenerateResult } from "./commands/pipeline/generate.js";
import type { RunOptions } from "./commands/pipeline/model.js";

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
export type { GenerateResult };

/** Any setting of a config, which then wins over the config file's, and how to run. */
export interface GenerateOptions extends Config, RunOptions {
  /** Where relative paths start. Default: the working folder. */
  cwd?: string;
  /** Default: the `ffi-gen.config.*` in `cwd`, if there is one. `false` reads none. */
  configFile?: string | false;
  /** Writes nothing, and reports in the result what would change. */
  check?: boolean;
}

/**
 * Does what `ffi-gen generate` does, and prints nothing.
 * @throws {InputError} for an error in the sources, settings or set-up. The SDK is then unchanged.
 */
export async function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  await validated(options);
  const { cwd = ".", configFile, check, jobs, cache, onProgress, ...settings } = options;
  const project = await loadProject({ settings, cwd: resolve(cwd), configFile });
  return generateProject(project, { check, jobs, cache, onProgress });
}
