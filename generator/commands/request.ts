import { loadProject, UsageError, validated, type Project } from "../config/project.js";
import { InputError } from "../model/diagnostic.js";
import type { RunOptions } from "./pipeline/library.js";
import { showProgress } from "./reporter.js";

/** A parsed command line. Each command offers only some of these. */
export interface Request {
  sources: string[];
  /** What follows `--`. */
  flags: string[];
  includeDirectory?: string[];
  define?: string[];
  compileCommands?: string;
  precompiledHeader?: string;
  jobs?: number;
  cache?: boolean;
  config?: string | false;
  json?: boolean;
  out?: string;
  lib?: string[];
  package?: string;
  packageVersion?: string;
  bundleLibraries?: boolean;
  bundleTvmFfi?: boolean;
  naming?: "preserve" | "camel";
  int64?: "bigint" | "number";
  check?: boolean;
  watch?: boolean;
  depfile?: string;
  depfileTarget?: string;
  debug?: boolean;
  sanitize?: boolean;
  verify?: boolean;
  checksums?: string;
  fix?: boolean;
  cuda?: boolean;
}

export async function projectOf(request: Request): Promise<Project> {
  const { sources, flags, compileCommands, precompiledHeader, out, lib, naming, int64 } = request;
  const project = await loadProject({
    settings: {
      ...{
        flags,
        compileCommands,
        precompiledHeader,
        out,
        lib,
        naming,
        int64,
        package: request.package,
      },
      sources: sources.length > 0 ? sources : undefined,
      includeDirectories: request.includeDirectory,
      defines: request.define,
    },
    cwd: process.cwd(),
    configFile: request.config,
  });
  return withPackageFlags(project, request);
}

export function runOptionsOf({ jobs, cache }: Request, verb = "reading"): RunOptions {
  return { jobs, cache, onProgress: showProgress(verb) };
}

async function withPackageFlags(project: Project, request: Request): Promise<Project> {
  const { packageVersion: version, bundleLibraries, bundleTvmFfi } = request;
  const given = Object.entries({ version, bundleLibraries, bundleTvmFfi }).filter(
    ([, value]) => value,
  );
  if (!project.package) {
    if (given.length === 0) return project;
    throw new UsageError("a version or a bundle needs a package", "Pass --package NAME too.");
  }
  const settings = { ...project.package, ...Object.fromEntries(given) };
  if (request.package !== undefined || version) {
    await validated({ package: settings }).catch((error: unknown) => {
      const problem = error instanceof InputError ? error.diagnostics[0] : undefined;
      throw problem
        ? new UsageError(problem.message, "Correct --package or --package-version.")
        : error;
    });
  }
  return { ...project, package: settings };
}
