// The one way from sources to a library: `build`, `loadInline` and the import hooks all take it.
import { existsSync, mkdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { nameOf, type Library, type Project } from "../../config/project.js";
import { InputError, inputError, throwOnErrors, type Diagnostic } from "../../model/diagnostic.js";
import { stillApplies } from "../../passes/index.js";
import { openCache } from "../../support/cache.js";
import { inTheWay } from "../../support/output/changes.js";
import { withFolderLock } from "../../support/output/lock.js";
import { replaceFile } from "../../support/output/write.js";
import type { Snapshot } from "../../support/snapshot.js";
import {
  compileCommandsOf,
  type BuildModes,
  type CompileCommands,
} from "../../toolchain/compile/commands.js";
import { linkLibrary } from "../../toolchain/compile/link.js";
import { compileObjects, type CompiledObjects } from "../../toolchain/compile/objects.js";
import { checksumSource } from "./checksums.js";
import {
  asCompiledBy,
  objectsFolder,
  readCompiled,
  readLibrarySources,
  type LibraryInputs,
  type LibraryResult,
  type WatchedRunOptions,
} from "./library.js";

export interface LibraryBuild {
  project: Project;
  /** Its last file is the one to write. */
  library: Library;
  inputs: LibraryInputs;
}

export interface BuiltLibrary {
  file: string;
  /** The sources that had to be compiled. */
  compiled: string[];
  /** False if the library was up to date. */
  linked: boolean;
}

export interface LibraryBuildResult extends LibraryResult {
  built: BuiltLibrary;
  /** While they all hold, another build would change nothing. */
  snapshots: Snapshot[];
}

type Options = WatchedRunOptions & BuildModes;

/** How often a build starts again because a source was saved meanwhile. */
const MAX_ATTEMPTS = 5;

/** Compiles what changed, reads the sources with the same commands, and links in their checksums. */
export async function buildLibrary(
  build: LibraryBuild,
  options: Options,
): Promise<LibraryBuildResult> {
  const { project, library, inputs } = build;
  const file = library.files.at(-1) ?? "";
  const folder = objectsFolder(file);
  if (existsSync(file) && !existsSync(folder)) throw new InputError([inTheWay(file)]);
  const { debug, sanitize } = options;
  const flags = { ...library.compile, ...library.build, debug, sanitize };
  const commands = compileCommandsOf(inputs.sources, flags);
  options.onInputs?.([...inputs.objects, ...commands.databaseFiles]);
  mkdirSync(folder, { recursive: true });

  return withFolderLock(folder, async () => {
    const [compiled, read] = await compileAndRead(build, commands, folder, options);
    const warnings = [...commands.warnings, ...compiled.warnings.map(asWarning)];
    const linkInputs = [...compiled.objects, ...inputs.objects];
    if (read) {
      const model = { name: nameOf(library), ...read.bindings };
      const problems = read.diagnostics.filter((each) => stillApplies(each, [model], project));
      throwOnErrors([...warnings, ...problems]);
      const checksums = join(folder, "checksums.cc");
      replaceFile(checksums, checksumSource(read.bindings));
      linkInputs.push(checksums);
    }
    const target = { file, folder, inputs: linkInputs, dependencies: library.files.slice(0, -1) };
    const link = await linkLibrary(target, commands, flags);
    if (link.warnings) warnings.push(asWarning(link.warnings));
    options.onInputs?.(link.files.filter((path) => path.endsWith(".a")));

    const result =
      read && inputs.objects.length === 0 ? read : await readCompiled(library, read, {});
    return {
      ...result,
      diagnostics: [...warnings, ...result.diagnostics],
      built: { file, compiled: compiled.compiled, linked: link.linked },
      snapshots: [...compiled.inputs, link].map(({ snapshot }) => snapshot),
    };
  });
}

/** The compiler and the parser have seen the same text, or the checksums would vouch for old code. */
async function compileAndRead(
  { library, inputs: { sources } }: LibraryBuild,
  commands: CompileCommands,
  folder: string,
  options: Options,
): Promise<[CompiledObjects, LibraryResult | undefined]> {
  const jobs = options.jobs ?? availableParallelism();
  const cache = openCache(options);
  const header = library.compile.precompiledHeader;
  const precompile = header && cache?.isWritable() ? { header, cache } : undefined;
  const readOptions = { ...asCompiledBy(commands, library.compile), ...options };

  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const startedAt = Date.now() + 1;
    const reading =
      sources.length > 0 ? readLibrarySources(library, sources, readOptions) : undefined;
    // Reading comes first, since it tells a watcher the headers even when the compiler fails.
    if (sources.length >= jobs) await Promise.allSettled([reading]);
    const compiling = compileObjects(commands, { ...options, folder, jobs, precompile });
    await Promise.allSettled([compiling, reading]);
    // Of two failures, the compiler's is the one to trust.
    const [compiled, read] = [await compiling, await reading];

    // Such as headers that only device code includes.
    const parsed = new Set(read?.dependencies);
    options.onInputs?.(
      compiled.inputs.flatMap(({ files }) =>
        files.map((each) => resolve(each)).filter((each) => !parsed.has(each)),
      ),
    );
    if (![...parsed].some((path) => changedSince(path, startedAt))) return [compiled, read];
  }
  throw inputError({
    code: "sources-changed",
    message: "the sources kept changing while they were compiled",
    remedy: "Build again when nothing is writing them.",
  });
}

/** A time in the future comes from another machine's clock, not from an edit. */
export function changedSince(path: string, time: number): boolean {
  const status = statSync(path, { throwIfNoEntry: false });
  return status?.isFile() === true && status.ctimeMs > time && status.ctimeMs <= Date.now() + 1;
}

function asWarning(message: string): Diagnostic {
  return { severity: "warning", code: "compiler-output", message };
}
