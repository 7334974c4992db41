import { resolve } from "node:path";
import { TOOLCHAIN_VARIABLES } from "../toolchain/environment.js";
import { openCache, type Cache } from "./cache.js";
import { digest, digestOfCode } from "./digest.js";
import { noWork, type ReadOptions, type ReadResult } from "./options.js";
import type { Run } from "./read-units.js";
import { FileView } from "./snapshot.js";

const READING_CODE = ["model", "toolchain", "clang", "analysis", "extract", "read"].map(
  (folder) => `dist/${folder}`,
);

/**
 * Reads the bindings that `files` register. A fault in a source is a diagnostic; one in the
 * toolchain or the flags throws an `InputError`. If nothing has changed since an earlier call, the
 * answer is one entry of the cache, and no other module is loaded.
 */
export async function readSources(files: string[], options: ReadOptions): Promise<ReadResult> {
  const sources = [...new Set(files.map((file) => resolve(file)))].sort();
  const codeVersion = digestOfCode([...READING_CODE, "generator/toolchain/include"]);
  const { includeDirectories, defines, flags, compileCommands, lint = false } = options;
  const key = digest(
    codeVersion,
    sources,
    { includeDirectories, defines, flags, compileCommands, lint },
    process.cwd(),
    [...TOOLCHAIN_VARIABLES, "FFI_GEN_MAX_SOURCE_MIB"].map((name) => process.env[name]),
  );
  const cache = openCache(options);
  const earlier = cache?.read<Run>(key);
  if (earlier && new FileView().matches(earlier.inputs))
    return { ...earlier.result, statistics: noWork() };

  const { readUnits } = await import("./read-units.js");
  const read = (store: Cache) => readUnits(sources, options, store, codeVersion);
  if (!cache?.isWritable()) {
    const { withScratchCache } = await import("./scratch.js");
    return (await withScratchCache(read)).result;
  }
  const run = await read(cache);
  if (!run.inputs.unstable) cache.write(key, run);
  cache.prune();
  return run.result;
}
