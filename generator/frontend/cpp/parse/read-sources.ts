import { resolve } from "node:path";
import { toolchainEnvironment } from "../../../support/environment.js";
import { attempt } from "../../../support/attempt.js";
import { Cache, openCache } from "../../../support/cache.js";
import { digest, digestOfCode } from "../../../support/digest.js";
import { FileView } from "../../../support/file-view.js";
import { makeScratchFolder, removeScratchFolder } from "../../../support/scratch.js";
import type { Snapshot } from "../../../support/snapshot.js";
import { extractOptionsOf, noWork, type ReadOptions, type ReadResult } from "./options.js";
import type { ReadUnits } from "./read-units.js";

const READING_CODE = [
  ...["model", "support", "toolchain", "frontend/cpp"].map((name) => `dist/${name}`),
  "generator/toolchain/include",
];

/**
 * Reads the bindings that `files` register. An error in a source is a diagnostic; one in the
 * toolchain or the flags throws an `InputError`. If nothing has changed since an earlier call, the
 * answer is one entry of the cache, and no other module is loaded.
 */
export async function readSources(files: string[], options: ReadOptions): Promise<ReadResult> {
  const sources = inOrder(files);
  const codeVersion = digestOfCode(READING_CODE);
  const { includeDirectories, defines, flags, compileCommands, commands, precompiledHeader } =
    options;
  const key = digest(
    codeVersion,
    sources,
    { includeDirectories, defines, flags, compileCommands, commands, precompiledHeader },
    extractOptionsOf(options),
    process.cwd(),
    toolchainEnvironment(),
    process.env["FFI_GEN_MAX_SOURCE_MIB"],
  );
  const cache = openCache(options);
  const earlier = cache?.read<{ result: ReadResult; inputs: Snapshot }>(key);
  if (earlier && new FileView().matches(earlier.inputs))
    return { ...earlier.result, statistics: noWork() };

  const { inputs, link } = await read(sources, options, codeVersion);
  const result = link(sources);
  if (!inputs.unstable) cache?.write(key, { result, inputs });
  cache?.prune();
  return result;
}

/** Reads files that are each a library of their own. `dependencies` are those of them all. */
export async function readEachSource(
  files: string[],
  options: ReadOptions,
): Promise<Map<string, ReadResult>> {
  const sources = inOrder(files);
  const { link } = await read(sources, options, digestOfCode(READING_CODE));
  openCache(options)?.prune();
  return new Map(sources.map((file) => [file, link([file])]));
}

function inOrder(files: string[]): string[] {
  return [...new Set(files.map((file) => resolve(file)))].sort();
}

async function read(
  files: string[],
  options: ReadOptions,
  codeVersion: string,
): Promise<ReadUnits> {
  const { readUnits } = await import("./read-units.js");
  const cache = openCache(options);
  if (cache?.isWritable()) return readUnits(files, options, cache, codeVersion);
  // Precompiled headers still need a folder. With none, each file is parsed from its start.
  const scratch = attempt(makeScratchFolder);
  try {
    return await readUnits(files, options, new Cache(scratch ?? "/dev/null"), codeVersion);
  } finally {
    if (scratch) removeScratchFolder(scratch);
  }
}
