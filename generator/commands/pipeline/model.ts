import { nameOf, type Library, type Project } from "../../config/project.js";
import { hasErrors, type Diagnostic } from "../../model/diagnostic.js";
import { MODEL_VERSION, type Model } from "../../model/model.js";
import { applyConfig, stillApplies } from "../../passes/index.js";
import {
  listInputs,
  noInput,
  readLibrary,
  type LibraryResult,
  type WatchedRunOptions,
} from "./library.js";

/** The model that an SDK is made from. */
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
      sourceFiles: (await listInputs(library)).sources,
    })),
  );
  const libraries = listed.filter(({ sourceFiles }) => sourceFiles.length > 0);
  if (libraries.length === 0) throw noInput("no sources are given");
  return libraries;
}

/** Errors are among the diagnostics. `known` has the libraries that have been read already. */
export async function readModel(
  project: Project,
  options: WatchedRunOptions,
  known?: Map<Library, LibraryResult>,
): Promise<ModelResult> {
  const results = [];
  for (const library of project.libraries) {
    const result = known?.get(library) ?? (await readLibrary(library, options));
    results.push({ name: nameOf(library), ...result });
  }
  const libraries = results.map(({ name, bindings }) => ({ name, ...bindings }));
  const found = results.flatMap(({ diagnostics }) => diagnostics);
  const diagnostics = found.filter((each) => stillApplies(each, libraries, project));
  const configured = applyConfig(libraries, project);
  return {
    model: { version: MODEL_VERSION, libraries: configured.libraries },
    // After an error in the sources, settings that match nothing are probably caused by it.
    diagnostics: hasErrors(diagnostics) ? diagnostics : [...diagnostics, ...configured.diagnostics],
    dependencies: [...project.configFiles, ...results.flatMap(({ dependencies }) => dependencies)],
  };
}
