import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { buildLibrary } from "../commands/pipeline/build-library.js";
import { emitOptionsOf } from "../commands/pipeline/emit.js";
import { readModel } from "../commands/pipeline/model.js";
import { throwOnErrors, type Diagnostic } from "../model/diagnostic.js";
import type { Cache } from "../support/cache.js";
import { digestOfBytes } from "../support/digest.js";
import { withFolderLock } from "../support/output/lock.js";
import { replaceFile } from "../support/output/write.js";
import type { ModuleEntry, ModuleRequest } from "./module.js";

/** Builds in `folder` what has changed. It does not verify, since the runtime checks each function. */
export async function buildModule(
  request: ModuleRequest,
  cache: Cache,
  folder: string,
  onInputs?: (paths: string[]) => void,
): Promise<{ entry: ModuleEntry; diagnostics: Diagnostic[] }> {
  const { sources, declarationFile, debug, sanitize } = request;
  const dependencies = request.library.files;
  const name = `lib${request.library.name}.so`;
  const library = { ...request.library, files: [...dependencies, join(folder, name)] };
  const project = { ...request.project, libraries: [library], package: undefined };
  const watchPaths: string[] = [];
  const options = {
    ...{ debug, sanitize, watch: true },
    onInputs(paths: string[]): void {
      watchPaths.push(...paths);
      onInputs?.(paths);
    },
  };

  // The emitter loads while the compiler runs.
  const emitter = import("../backend/module.js");
  const { result, bytes } = await withFolderLock(folder, async () => ({
    result: await buildLibrary({ project, library, inputs: { sources, objects: [] } }, options),
    bytes: readFileSync(join(folder, name)),
  }));
  // A module opens its library on first use, by when an edit may have been built in `folder`.
  const key = digestOfBytes(bytes);
  const copy = join(cache.folder(key), name);
  if (!existsSync(copy)) replaceFile(copy, bytes);

  const { model, diagnostics } = await readModel(project, {}, new Map([[library, result]]));
  throwOnErrors(diagnostics);
  const emitOptions = await emitOptionsOf(project, dirname(declarationFile ?? copy));
  const { code, declarations, ...emitted } = (await emitter).emitModule(
    model,
    { ...emitOptions, libraryFiles: { [library.name]: [...dependencies, copy] } },
    declarationFile && basename(declarationFile),
  );
  return {
    entry: {
      module: { code, declarations, library: { key, name } },
      snapshots: result.snapshots,
      watchPaths,
    },
    // A config covers all of a project's sources, so most of its names are not in this module.
    diagnostics: [...diagnostics, ...emitted.diagnostics].filter(
      ({ code }) => code !== "unmatched-config",
    ),
  };
}
