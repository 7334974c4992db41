import { join } from "node:path";
import { nameOf, UsageError, type Project } from "../config/project.js";
import type { EmitOptions } from "../emit/index.js";
import type { Diagnostic } from "../model/diagnostic.js";
import type { Model } from "../model/model.js";
import { planChanges } from "../output/changes.js";
import { digestIfIntact, MANIFEST, stateOf } from "../output/manifest.js";
import { writeOutput } from "../output/write.js";
import { digest, digestOfCode, openCache } from "../read/index.js";
import { realPath } from "../toolchain/real-path.js";
import { readModel, refreshShims, throwOnErrors, type WatchedRunOptions } from "./model.js";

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

/** What the last emit from the same model left, which lets the next run skip it. */
interface LastEmit {
  manifest: string;
  /** The size and time of each file that was copied in. */
  copied: Record<string, string>;
  diagnostics: Diagnostic[];
}

const EMITTING_CODE = ["dist/emit", "dist/output", "templates"];

/** Throws an `InputError` for any fault, and then the SDK is as it was. */
export async function generateProject(
  project: Project,
  { check = false, ...options }: WatchedRunOptions & { check?: boolean },
): Promise<GenerateResult> {
  const out = requireOut(project);
  const shims = await refreshShims(project, { check });
  if (check && shims.length > 0) {
    return { out, upToDate: false, written: shims, removed: [], dependencies: [], diagnostics: [] };
  }
  const { model, diagnostics, dependencies } = await readModel(project, options);
  throwOnErrors(diagnostics);
  if (isEmpty(model)) diagnostics.push(NOTHING_FOUND);
  const emitOptions = await emitOptionsOf(project, out);
  if (project.package?.bundleLibraries)
    options.onInputs?.(Object.values(emitOptions.libraryFiles).flat());

  const cache = openCache(options);
  const key = digest("emit", model, emitOptions, realPath(out), digestOfCode(EMITTING_CODE));
  let last = cache?.read<LastEmit>(key);
  const result = { out, written: shims, removed: [] as string[] };
  if (!last || !stillHolds(last, out)) {
    const emitted = await (await import("../emit/index.js")).emitSdk(model, emitOptions);
    throwOnErrors([...diagnostics, ...emitted.diagnostics]);
    const copied = emitted.files.flatMap((file) => ("copyFrom" in file ? file.copyFrom : []));
    const states = Object.fromEntries(copied.map((path) => [path, stateOf(path)]));
    const changes = check ? planChanges(out, emitted.files) : await writeOutput(out, emitted.files);
    const written = [...changes.write.keys()].filter((name) => !check || name !== MANIFEST);
    result.written.push(...written.map((name) => join(out, name)));
    result.removed.push(...changes.remove.map((name) => join(out, name)));
    diagnostics.push(...changes.diagnostics);
    last = {
      manifest: digestIfIntact(out) ?? "",
      copied: states,
      diagnostics: emitted.diagnostics,
    };
    if (!check || changes.write.size + changes.remove.length === 0) cache?.write(key, last);
  }
  return {
    ...result,
    upToDate: result.written.length + result.removed.length === 0,
    dependencies: [...new Set([...dependencies, ...Object.keys(last.copied)])],
    diagnostics: [...diagnostics, ...last.diagnostics],
  };
}

export function requireOut({ out }: Project): string {
  if (out) return out;
  throw new UsageError("no output folder is given", "Pass --out DIR, or set `out` in the config.");
}

async function emitOptionsOf(project: Project, outDirectory: string): Promise<EmitOptions> {
  const { package: settings, libraries } = project;
  const tvmFfi = settings?.bundleTvmFfi
    ? (await import("../toolchain/tvm-ffi.js")).findTvmFfi()
    : undefined;
  return {
    outDirectory,
    libraryFiles: Object.fromEntries(libraries.map((library) => [nameOf(library), library.files])),
    naming: project.naming ?? "preserve",
    int64: project.int64 ?? "bigint",
    renames: project.renames ?? {},
    package: settings && {
      name: settings.name,
      version: settings.version,
      bundleLibraries: settings.bundleLibraries ?? false,
      bundleTvmFfi: tvmFfi?.root,
    },
  };
}

function stillHolds({ manifest, copied }: LastEmit, out: string): boolean {
  const sameCopies = Object.entries(copied).every(([path, state]) => stateOf(path) === state);
  return sameCopies && digestIfIntact(out) === manifest;
}

function isEmpty({ libraries }: Model): boolean {
  return libraries.every(({ functions, classes, modules, enums, unbound }) =>
    [functions, classes, modules, enums, unbound].every((list) => list.length === 0),
  );
}

const NOTHING_FOUND: Diagnostic = {
  severity: "warning",
  code: "nothing-to-bind",
  message: "found nothing to bind, so the SDK is empty",
  remedy: "Name the files that register or export, and pass any -D that they stand under.",
};
