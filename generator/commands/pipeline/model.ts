import { applyConfig } from "../../passes/overrides.js";
import { nameOf, UsageError, type Library, type Project } from "../../config/project.js";
import { isWanted } from "../../passes/selection.js";
import { listSources } from "../../config/sources.js";
import { hasErrors, type Diagnostic } from "../../model/diagnostic.js";
import { MODEL_VERSION, type Bindings, type LibraryModel, type Model } from "../../model/model.js";
import { replaceFile } from "../../support/output/write.js";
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

export interface Reading {
  libraries: LibraryModel[];
  diagnostics: Diagnostic[];
  /** Every file that was read. */
  dependencies: string[];
}

/** Writes the shims that are out of date, unless only asked which those are. */
export async function refreshShims(project: Project, { check = false } = {}): Promise<string[]> {
  const outdated: string[] = [];
  for (const instances of project.libraries.flatMap((library) => library.instances ?? [])) {
    const text = await (await import("./shim.js")).outdatedShim(instances);
    if (text === undefined) continue;
    if (!check) replaceFile(instances.file, text);
    outdated.push(instances.file);
  }
  return outdated;
}

/** For work that needs sources. Closed libraries are passed over, unless there are no others. */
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

/** Each library as its sources have it, or its own metadata if it has none, before the config's say. */
export async function readLibraries(
  project: Project,
  options: WatchedRunOptions,
): Promise<Reading> {
  const reading: Reading = { libraries: [], diagnostics: [], dependencies: project.configFiles };
  for (const library of project.libraries) {
    const { bindings, diagnostics, dependencies } = await readLibrary(library, options);
    reading.libraries.push({ name: nameOf(library), ...bindings });
    reading.diagnostics = reading.diagnostics.concat(diagnostics);
    reading.dependencies = reading.dependencies.concat(dependencies);
  }
  return reading;
}

/** The model that an SDK is made from. Faults are in the diagnostics. */
export async function readModel(
  project: Project,
  options: WatchedRunOptions,
): Promise<Omit<Reading, "libraries"> & { model: Model }> {
  const { libraries, diagnostics: all, dependencies } = await readLibraries(project, options);
  const configured = applyConfig(libraries, project);
  const diagnostics = all.filter(
    ({ subject }) => subject === undefined || isWanted(subject, libraries, project),
  );
  return {
    model: { version: MODEL_VERSION, libraries: configured.libraries },
    // Beside an error in the sources, a setting that matches nothing is only its echo.
    diagnostics: hasErrors(diagnostics) ? diagnostics : [...diagnostics, ...configured.diagnostics],
    dependencies,
  };
}

async function readLibrary(
  library: Library,
  { onInputs, ...options }: WatchedRunOptions,
): Promise<Omit<Reading, "libraries"> & { bindings: Bindings }> {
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
