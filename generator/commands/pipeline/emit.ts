import { join } from "node:path";
import { nameOf, type Project } from "../../config/project.js";
import type { EmitOptions } from "../../backend/index.js";
import { throwOnErrors, type Diagnostic } from "../../model/diagnostic.js";
import type { Model } from "../../model/model.js";
import { planChanges } from "../../support/output/changes.js";
import { digestIfIntact, MANIFEST, stateOf } from "../../support/output/manifest.js";
import { writeOutput } from "../../support/output/write.js";
import {
  digest,
  digestOfCode,
  openCache,
  type CacheOptions,
} from "../../frontend/cpp/parse/index.js";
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

/** What the last emit from the same model left, which lets the next run skip it. */
interface LastEmit {
  manifest: string;
  /** The size and time of each file that was copied in. */
  copied: Record<string, string>;
  diagnostics: Diagnostic[];
}

const EMITTING_CODE = ["dist/backend", "dist/support", "templates"];

/** Brings the SDK in line with the model. If it is already, the emitter is not even loaded. */
export async function updateSdk(
  { model, diagnostics }: { model: Model; diagnostics: Diagnostic[] },
  emitOptions: EmitOptions,
  { check, ...cacheOptions }: CacheOptions & { check: boolean },
): Promise<Update> {
  const out = emitOptions.outDirectory;
  const cache = openCache(cacheOptions);
  const key = digest("emit", model, emitOptions, realPath(out), digestOfCode(EMITTING_CODE));
  const last = cache?.read<LastEmit>(key);
  if (last && stillHolds(last, out)) {
    const copied = Object.keys(last.copied);
    return { written: [], removed: [], copied, diagnostics: [...diagnostics, ...last.diagnostics] };
  }

  const { emitSdk } = await import("../../backend/index.js");
  const emitted = await emitSdk(model, emitOptions);
  throwOnErrors([...diagnostics, ...emitted.diagnostics]);
  const copied = emitted.files.flatMap((file) => ("copyFrom" in file ? file.copyFrom : []));
  const states = Object.fromEntries(copied.map((path) => [path, stateOf(path)]));
  const changes = check ? planChanges(out, emitted.files) : await writeOutput(out, emitted.files);
  if (!check || changes.write.size + changes.remove.length === 0) {
    const manifest = digestIfIntact(out) ?? "";
    const next: LastEmit = { manifest, copied: states, diagnostics: emitted.diagnostics };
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
