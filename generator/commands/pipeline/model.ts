import { applyConfig } from "../../passes/overrides.js";
import { nameOf, UsageError, type Library, type Project } from "../../config/project.js";
import { isWanted } from "../../passes/selection.js";
import { listSources } from "../../config/sources.js";
import { hasErrors, type Diagnostic } from "../../model/diagnostic.js";
import { MODEL_VERSION, type Bindings, type Model } from "../../model/model.js";
import { readSources } from "../../frontend/cpp/parse/index.js";

export interface RunOptions {
  /** How many files to read or compile at once. Default: one for each core. */
  jobs?: number;
  /** Default: true. */
  cache?: boolean;
  onProgress?(done: number, total: number, file: string): void;
}

export interface WatchedRunOptions extends RunOptions {
  /** The sources will be edited and read again. */
  watch?: boolean;
  /** Told of the paths whose change could alter the outcome, even when the run then fails. */
  onInputs?(paths: string[]): void;
}

/** What a front end read, with its errors among the diagnostics. */
export interface ModelResult {
  model: Model;
  diagnostics: Diagnostic[];
  /** Every file that was read. */
  dependencies: string[];
}

/** Returns the shims that were out of date, and rewrites them unless `check` is set. */
export async function refreshShims(project: Project, { check = false } = {}): Promise<string[]> {
  const outdated: string[] = [];
  for (const instances of project.libraries.flatMap((library) => library.instances ?? [])) {
    const { refreshShim } = await import("./shim.js");
    if (await refreshShim(instances, check)) outdated.push(instances.file);
  }
  return outdated;
}

/** For work that needs sources. Binary-only libraries are skipped, unless there are no others. */
export async function librariesWithSources(
  project: Project,
): Promise<(Library & { sourceFiles: string[] })[]> {
  const listed = await Promise.all(
    project.libraries.map(async (library) => ({
      ...library,
      sourceFiles: await listSources(library),
    })),
  );
  const libraries = listed.filter(({ sourceFiles }) => sourceFiles.length > 0);
  if (libraries.length === 0) throw noInput("no sources are given");
  return libraries;
}

/** Each library from its sources, or from its own metadata if it has none, before the config applies. */
export async function readLibraries(
  project: Project,
  options: WatchedRunOptions,
): Promise<ModelResult> {
  const results = [];
  for (const library of project.libraries) {
    results.push({ name: nameOf(library), ...(await readLibrary(library, options)) });
  }
  const libraries = results.map(({ name, bindings }) => ({ name, ...bindings }));
  return {
    model: { version: MODEL_VERSION, libraries },
    diagnostics: results.flatMap(({ diagnostics }) => diagnostics),
    dependencies: [...project.configFiles, ...results.flatMap(({ dependencies }) => dependencies)],
  };
}

/** The model that an SDK is made from. */
export async function readModel(
  project: Project,
  options: WatchedRunOptions,
): Promise<ModelResult> {
  const { model, diagnostics: all, dependencies } = await readLibraries(project, options);
  const { libraries } = model;
  const configured = applyConfig(libraries, project);
  const diagnostics = all.filter(
    ({ subject }) => subject === undefined || isWanted(subject, libraries, project),
  );
  return {
    model: { version: MODEL_VERSION, libraries: configured.libraries },
    // After an error in the sources, settings that match nothing are probably caused by it.
    diagnostics: hasErrors(diagnostics) ? diagnostics : [...diagnostics, ...configured.diagnostics],
    dependencies,
  };
}

async function readLibrary(
  library: Library,
  { onInputs, ...options }: WatchedRunOptions,
): Promise<Omit<ModelResult, "model"> & { bindings: Bindings }> {
  const sources = await listSources(library);
  if (sources.length > 0) {
    onInputs?.([...sources, ...[library.compile.compileCommands ?? []].flat()]);
    const read = await readSources(sources, { ...library.compile, ...options });
    onInputs?.(read.watchPaths);
    return read;
  }
  if (library.files.length === 0) throw noInput("neither sources nor a library are given");
  onInputs?.(library.files);
  const { readCompiledLibrary } = await import("../../frontend/binary/index.js");
  return { ...(await readCompiledLibrary(library.files)), dependencies: library.files };
}

function noInput(message: string): UsageError {
  return new UsageError(
    message,
    "Name files, folders or globs, or write a config with `ffi-gen init`.",
  );
}
