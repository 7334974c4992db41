// Sources as one JavaScript module, built in the cache. This file is all that a cached module needs.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { TextFile } from "../backend/options.js";
import type { Library, Project } from "../config/project.js";
import { inputError, type Diagnostic } from "../model/diagnostic.js";
import { openCache, type Cache } from "../support/cache.js";
import { digest } from "../support/digest.js";
import { PACKAGE_ROOT } from "../support/environment.js";
import { FileView } from "../support/file-view.js";
import type { Snapshot } from "../support/snapshot.js";
import { compileCommandsOf, type BuildModes } from "../toolchain/compile/commands.js";
import { stepKey } from "../toolchain/compile/step.js";
import { isCurrent } from "../toolchain/is-current.js";

export interface ModuleRequest extends BuildModes {
  /** Its names, types and contracts apply. Its libraries do not. */
  project: Project;
  /** How to compile. Its files are only the dependencies. */
  library: Library & { name: string };
  sources: string[];
  /** The declaration file that describes the module, if one is wanted. */
  declarationFile?: string;
}

export interface SourceModule {
  /** An ES module that imports only the runtime. */
  code: string;
  /** Beside `declarationFile`. */
  declarations: TextFile[];
  /** The library, as a folder of the cache and a name in it. Neither is used again for other code. */
  library: { key: string; name: string };
}

export interface ModuleEntry {
  module: SourceModule;
  snapshots: Snapshot[];
  watchPaths: string[];
}

/** Taken once, as a process keeps running the code that it has loaded. */
let ownCode: string | undefined;

/** `onInputs` is told of the paths whose change could alter the outcome, even if that is an error. */
export async function sourceModule(
  request: ModuleRequest,
  onInputs?: (paths: string[]) => void,
): Promise<SourceModule> {
  const cache = requireCache();
  const { library, sources, debug, sanitize } = request;
  const commands = compileCommandsOf(sources, {
    ...library.compile,
    ...library.build,
    debug,
    sanitize,
  });
  const steps = Object.values(commands.bySource).map((each) => stepKey(each, commands.hostVersion));
  const buildKey = digest("build", steps, library);
  const key = digest("module", buildKey, request, (ownCode ??= digestOfOwnCode()));

  const last = cache.read<ModuleEntry>(key);
  const view = new FileView();
  if (last?.snapshots.every((snapshot) => isCurrent(snapshot, view))) {
    const { library } = last.module;
    if (existsSync(join(cache.folder(library.key), library.name))) {
      onInputs?.(last.watchPaths);
      return last.module;
    }
  }
  const { buildModule } = await import("./build-module.js");
  const { entry, diagnostics } = await buildModule(
    request,
    cache,
    cache.folder(buildKey),
    onInputs,
  );
  cache.write(key, entry);
  warn(diagnostics);
  return entry.module;
}

/** Of stamps, since hashing all of ffi-gen would take longer than the rest of a cached load. */
function digestOfOwnCode(): string {
  const filesIn = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? filesIn(path) : path.endsWith(".d.ts") ? [] : [path];
    });
  const files = ["dist", "templates"].flatMap((name) => filesIn(join(PACKAGE_ROOT, name)));
  return digest(new FileView().stamps(files));
}

export function requireCache(): Cache {
  const cache = openCache({});
  if (cache?.isWritable()) return cache;
  throw inputError({
    code: "cannot-write",
    message: `cannot build in the cache${cache ? ` ${cache.directory}` : ""}: it is not writable`,
    remedy: "Set FFI_GEN_CACHE_DIR to a folder that you may write to.",
  });
}

export function warn(diagnostics: Diagnostic[]): void {
  for (const { severity, code, message, location, remedy } of diagnostics) {
    if (severity === "note") continue;
    const place = location ? `${location.file}:${location.line}:${location.column}: ` : "";
    process.emitWarning(place + message, { type: "FfiGenWarning", code, detail: remedy });
  }
}
