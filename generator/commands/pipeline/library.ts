// Reading one library, before the config's selection and overrides apply.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError, type Library } from "../../config/project.js";
import { listSources } from "../../config/sources.js";
import { readSources } from "../../frontend/cpp/parse/index.js";
import { sortedBy } from "../../model/collections.js";
import type { Diagnostic } from "../../model/diagnostic.js";
import type { Bindings } from "../../model/model.js";
import type { CompileCommands } from "../../toolchain/compile/commands.js";
import type { CompileOptions } from "../../toolchain/plan.js";
import { withChecksums } from "./checksums.js";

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

export interface LibraryResult {
  bindings: Bindings;
  diagnostics: Diagnostic[];
  /** Every file that was read. */
  dependencies: string[];
}

export interface LibraryInputs {
  sources: string[];
  /** Object files that another compiler made, such as CuTe DSL. */
  objects: string[];
}

export async function listInputs(library: Library): Promise<LibraryInputs> {
  const files = await listSources(library);
  return { sources: files.filter((file) => !isObject(file)), objects: files.filter(isObject) };
}

/** Where `build` keeps a library's objects. It also marks the library as one that `build` made. */
export function objectsFolder(file: string): string {
  return join(dirname(file), `.${basename(file)}.objects`);
}

/** From its sources, and from the compiled file where it has none. */
export async function readLibrary(
  library: Library,
  options: WatchedRunOptions,
): Promise<LibraryResult> {
  const { sources, objects } = await listInputs(library);
  if (sources.length === 0) return readCompiled(library, undefined, options);
  const compile = await compileOptionsOf(library, sources);
  const result = await readLibrarySources(library, sources, { ...compile, ...options });
  return objects.length > 0 ? readCompiled(library, result, options) : result;
}

/** What `build` compiles is read with `build`'s commands, whichever command reads it. */
export async function compileOptionsOf(
  { compile, build, files }: Library,
  sources: string[],
): Promise<CompileOptions> {
  const file = files.at(-1);
  const hasBuildFlags = build.hostFlags.length + build.nvccFlags.length > 0;
  const isOurs =
    (file && existsSync(objectsFolder(file))) || (hasBuildFlags && !compile.compileCommands);
  if (!isOurs) return compile;
  const { compileCommandsOf } = await import("../../toolchain/compile/commands.js");
  return asCompiledBy(compileCommandsOf(sources, { ...compile, ...build }), compile);
}

export function asCompiledBy(
  { bySource }: CompileCommands,
  options: CompileOptions,
): CompileOptions {
  const inCommands = { includeDirectories: [], defines: [], flags: [], compileCommands: undefined };
  return { ...options, ...inCommands, commands: bySource };
}

export async function readLibrarySources(
  library: Library,
  sources: string[],
  { onInputs, ...options }: CompileOptions & WatchedRunOptions,
): Promise<LibraryResult> {
  onInputs?.([...sources, ...[library.compile.compileCommands ?? []].flat()]);
  const { bindings, diagnostics, dependencies, watchPaths } = await readSources(sources, options);
  onInputs?.(watchPaths);
  return { bindings: withChecksums(bindings), diagnostics, dependencies };
}

/** With `fromSources`, it only adds the kernels that other compilers made. */
export async function readCompiled(
  { files }: Library,
  fromSources: LibraryResult | undefined,
  { onInputs }: WatchedRunOptions,
): Promise<LibraryResult> {
  if (files.length === 0) throw noInput("neither sources nor a library are given");
  onInputs?.(files);
  const binary = await import("../../frontend/binary/index.js");
  if (!fromSources) return { ...(await binary.readCompiledLibrary(files)), dependencies: files };

  const { bindings, diagnostics, dependencies } = fromSources;
  const kernels = await binary.readCompiledKernels(files);
  const functions = sortedBy([...bindings.functions, ...kernels.functions], ({ name }) => name);
  return {
    bindings: { ...bindings, functions },
    diagnostics: [...diagnostics, ...kernels.diagnostics],
    dependencies: [...dependencies, ...files],
  };
}

/** Adds the runtime that a library's objects need to its dependencies, unless the user has. */
export async function withObjectRuntime(library: Library): Promise<Library> {
  const { sources, files } = library;
  const isNamed = files.some((file) => basename(file).startsWith("libcute_dsl_runtime"));
  if (isNamed || files.length === 0 || !sources.patterns.some(isObject)) return library;
  const { runtimeLibrariesOf } = await import("../../frontend/binary/index.js");
  const { objects } = await listInputs(library);
  return { ...library, files: [...runtimeLibrariesOf(objects), ...files] };
}

function isObject(file: string): boolean {
  return file.endsWith(".o");
}

export function noInput(message: string): UsageError {
  return new UsageError(
    message,
    "Name files, folders or globs, or write a config with `ffi-gen init`.",
  );
}
