import { join } from "node:path";
import { nameOf, type Project } from "../../config/project.js";
import type { EmitOptions } from "../../backend/index.js";
import { findProject } from "../../backend/project.js";
import { throwOnErrors, type Diagnostic } from "../../model/diagnostic.js";
import type { Model } from "../../model/model.js";
import { openCache, type CacheOptions } from "../../support/cache.js";
import { digest, digestOfCode } from "../../support/digest.js";
import { FileView } from "../../support/file-view.js";
import { planChanges } from "../../support/output/changes.js";
import { digestIfIntact, MANIFEST } from "../../support/output/manifest.js";
import type { Snapshot } from "../../support/snapshot.js";
import { realPath } from "../../support/real-path.js";

/** What was done to an SDK's folder or, under `check`, would be. Paths are absolute. */
export interface Update {
  written: string[];
  removed: string[];
  /** The files that the SDK holds copies of. */
  copied: string[];
  /** The model's, and then those of emitting. None is an error. */
  diagnostics: Diagnostic[];
}

/** The result of the last emit from the same model, which lets the next run skip emitting. */
interface LastEmit {
  manifest: string;
  /** The files that were copied in. */
  copied: Snapshot;
  diagnostics: Diagnostic[];
}

const EMITTING_CODE = ["dist/backend", "dist/model", "dist/passes", "dist/support", "templates"];

/** Updates the SDK to match the model. If it already does, the back end is not loaded. */
export async function updateSdk(
  { model, diagnostics }: { model: Model; diagnostics: Diagnostic[] },
  emitOptions: EmitOptions,
  { check, ...cacheOptions }: CacheOptions & { check: boolean },
): Promise<Update> {
  const out = emitOptions.outDirectory;
  const cache = openCache(cacheOptions);
  const key = digest("emit", model, emitOptions, realPath(out), digestOfCode(EMITTING_CODE));
  const last = cache?.read<LastEmit>(key);
  if (last && new FileView().matches(last.copied) && digestIfIntact(out) === last.manifest) {
    const copied = last.copied.files.map(([path]) => path);
    return { written: [], removed: [], copied, diagnostics: [...diagnostics, ...last.diagnostics] };
  }

  const { emitSdk } = await import("../../backend/index.js");
  const emitted = await emitSdk(model, emitOptions);
  throwOnErrors([...diagnostics, ...emitted.diagnostics]);
  const copied = emitted.files.flatMap((file) => ("copyFrom" in file ? file.copyFrom : []));
  const snapshot = new FileView().snapshot(copied, Date.now());
  const { writeOutput } = await import("../../support/output/write.js");
  const changes = check ? planChanges(out, emitted.files) : await writeOutput(out, emitted.files);
  if (!check || changes.write.size + changes.remove.length === 0) {
    const manifest = digestIfIntact(out) ?? "";
    const next: LastEmit = { manifest, copied: snapshot, diagnostics: emitted.diagnostics };
    cache?.write(key, next);
  }
  const written = [...changes.write.keys()].filter((name) => !check || name !== MANIFEST);
  return {
    written: written.map((name) => join(out, name)),
    removed: changes.remove.map((name) => join(out, name)),
    copied,
    diagnostics: [...diagnostics, ...changes.diagnostics, ...emitted.diagnostics],
  };
}

export async function emitOptionsOf(project: Project, outDirectory: string): Promise<EmitOptions> {
  const { package: settings, libraries } = project;
  const tvmFfi = settings?.bundleTvmFfi
    ? (await import("../../toolchain/tvm-ffi.js")).findTvmFfi()
    : undefined;
  return {
    outDirectory,
    project: settings ? undefined : findProject(outDirectory),
    libraryFiles: Object.fromEntries(libraries.map((library) => [nameOf(library), library.files])),
    naming: project.naming ?? "preserve",
    int64: project.int64 ?? "bigint",
    package: settings && {
      name: settings.name,
      version: settings.version,
      fields: { license: settings.license, ...settings.fields },
      bundleLibraries: settings.bundleLibraries ?? false,
      bundleTvmFfi: tvmFfi?.root,
      bundleTvmRuntime: tvmFfi && (await tvmRuntimeOf(libraries.flatMap(({ files }) => files))),
    },
  };
}

/** It is tied to one release of TVM-FFI, so a package bundles both or neither. */
async function tvmRuntimeOf(files: string[]): Promise<string[]> {
  const { tvmRuntimeFilesOf } = await import("../../frontend/binary/index.js");
  return tvmRuntimeFilesOf(files);
}
