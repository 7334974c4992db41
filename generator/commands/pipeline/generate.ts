import { UsageError, type Project } from "../../config/project.js";
import { throwOnErrors, type Diagnostic } from "../../model/diagnostic.js";
import type { Model } from "../../model/model.js";
import { emitOptionsOf, updateSdk } from "./emit.js";
import { withObjectRuntime, type WatchedRunOptions } from "./library.js";
import { readModel, refreshShims, type ModelResult } from "./model.js";

export interface GenerateResult {
  /** The SDK's folder. This and all other paths are absolute. */
  out: string;
  /** Whether everything was as it should be before the run. */
  upToDate: boolean;
  /** The files that were written or, under `check`, would be. */
  written: string[];
  /** Likewise, our stale files that were deleted. */
  removed: string[];
  /** Every file that the SDK was made from. */
  dependencies: string[];
  /** Warnings and notes. */
  diagnostics: Diagnostic[];
}

/** Throws an `InputError` for any error, which leaves the SDK unchanged. */
export async function generateProject(
  given: Project,
  { check = false, ...options }: WatchedRunOptions & { check?: boolean },
): Promise<GenerateResult> {
  const out = requireOut(given);
  const project = {
    ...given,
    libraries: await Promise.all(given.libraries.map(withObjectRuntime)),
  };
  const shims = await refreshShims(project, { check });
  if (check && shims.length > 0) {
    return { out, upToDate: false, written: shims, removed: [], dependencies: [], diagnostics: [] };
  }
  return writeSdk(project, await readModel(project, options), shims, { ...options, check });
}

/** `shims` are those that this run has rewritten. */
export async function writeSdk(
  project: Project,
  { model, diagnostics, dependencies }: ModelResult,
  shims: string[],
  { check = false, ...options }: WatchedRunOptions & { check?: boolean },
): Promise<GenerateResult> {
  const out = requireOut(project);
  throwOnErrors(diagnostics);
  if (isEmpty(model)) diagnostics.push(NOTHING_FOUND);
  const emitOptions = await emitOptionsOf(project, out);
  if (project.package?.bundleLibraries)
    options.onInputs?.(Object.values(emitOptions.libraryFiles).flat());

  const update = await updateSdk({ model, diagnostics }, emitOptions, { ...options, check });
  const written = [...shims, ...update.written];
  return {
    out,
    upToDate: written.length + update.removed.length === 0,
    written,
    removed: update.removed,
    dependencies: [...new Set([...dependencies, ...update.copied])],
    diagnostics: update.diagnostics,
  };
}

export function requireOut({ out }: Project): string {
  if (out) return out;
  throw new UsageError("no output folder is given", "Pass --out DIR, or set `out` in the config.");
}

function isEmpty({ libraries }: Model): boolean {
  return libraries.every(
    ({ functions, classes, modules, enums, unbound, executable }) =>
      !executable &&
      [functions, classes, modules, enums, unbound].every((list) => list.length === 0),
  );
}

const NOTHING_FOUND: Diagnostic = {
  severity: "warning",
  code: "nothing-to-bind",
  message: "found nothing to bind, so the SDK is empty",
  remedy: "Name the files that register or export, and pass any -D that they depend on.",
};
