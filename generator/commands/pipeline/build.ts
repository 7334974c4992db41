import { join, parse } from "node:path";
import { nameOf, type Library, type Project } from "../../config/project.js";
import { throwOnErrors } from "../../model/diagnostic.js";
import type { BuildModes } from "../../toolchain/compile/commands.js";
import { buildLibrary, type BuiltLibrary, type LibraryBuildResult } from "./build-library.js";
import { requireOut, writeSdk, type GenerateResult } from "./generate.js";
import {
  listInputs,
  noInput,
  withObjectRuntime,
  type LibraryInputs,
  type WatchedRunOptions,
} from "./library.js";
import { readModel, refreshShims } from "./model.js";
import { verifyBuilt } from "./verify-built.js";

export interface BuildSwitches extends BuildModes {
  /** Opens the library in a child process, and compares it with the sources. Default: true. */
  verify?: boolean;
}

export interface BuildResult extends GenerateResult {
  /** One for each library that has sources. */
  built: BuiltLibrary[];
}

/** Throws an `InputError` for any error, which leaves the SDK unchanged. */
export async function buildProject(
  given: Project,
  options: WatchedRunOptions & BuildSwitches,
): Promise<BuildResult> {
  requireOut(given);
  const shims = await refreshShims(given);
  const listed = await Promise.all(
    given.libraries.map((library) => withFile(library, given.folder)),
  );
  const project = { ...given, libraries: listed.map(({ library }) => library) };
  const buildable = listed.filter(
    ({ inputs }) => inputs.sources.length + inputs.objects.length > 0,
  );
  if (buildable.length === 0) throw noInput("no sources are given");

  // A library lists all that it depends on, so those have shorter lists.
  buildable.sort((a, b) => a.library.files.length - b.library.files.length);
  const results = new Map<Library, LibraryBuildResult>();
  for (const { library, inputs } of buildable) {
    results.set(library, await buildLibrary({ project, library, inputs }, options));
  }
  const read = await readModel(project, options, results);
  throwOnErrors(read.diagnostics);
  // A library with AddressSanitizer opens only in a process that was started with it.
  if (options.verify !== false && !options.sanitize) {
    for (const { library, inputs } of buildable) {
      const bindings = inputs.sources.length > 0 && results.get(library)?.bindings;
      if (!bindings) continue;
      const model = { name: nameOf(library), ...bindings };
      read.diagnostics.push(...(await verifyBuilt(model, library.files, project, options)));
    }
  }
  // What this run wrote must not start another.
  const written = new Set([...results.values()].map(({ built }) => built.file));
  const onInputs = (paths: string[]): void =>
    options.onInputs?.(paths.filter((path) => !written.has(path)));
  const generated = await writeSdk(project, read, shims, { ...options, onInputs });
  return { ...generated, built: [...results.values()].map(({ built }) => built) };
}

/** Without a `lib`, it is `build/lib<name>.so`, after its name in the config or its first source. */
async function withFile(
  library: Library,
  folder: string,
): Promise<{ library: Library; inputs: LibraryInputs }> {
  const inputs = await listInputs(library);
  const [first] = [...inputs.sources, ...inputs.objects];
  if (first === undefined) return { library, inputs };
  const file = join(folder, "build", `lib${library.name ?? parse(first).name}.so`);
  const files = library.files.length > 0 ? library.files : [file];
  return { library: await withObjectRuntime({ ...library, files }), inputs };
}
