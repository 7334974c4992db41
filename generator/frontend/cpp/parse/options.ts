import type { ExtractOptions } from "../extract/extract-unit.js";
import type { Linked } from "../extract/link.js";
import type { CompileOptions } from "../../../toolchain/plan.js";
import type { CacheOptions } from "../../../support/cache.js";

export interface ReadOptions extends CompileOptions, CacheOptions, ExtractOptions {
  /** How many files are parsed at once. The default follows the cores and the memory. */
  jobs?: number;
  /** The sources will be edited and read again, so even one file's includes are precompiled. */
  watch?: boolean;
  /** False parses each file from its first line, to compare against. */
  precompile?: boolean;
  onProgress?(done: number, total: number, file: string): void;
}

export interface ReadResult extends Linked {
  /** Every file that was read, sorted. */
  dependencies: string[];
  /** The dependencies outside the platform's headers, and paths where a header would be found. */
  watchPaths: string[];
  statistics: ReadStatistics;
}

export interface ReadStatistics {
  /** Files that the cache did not have. */
  parsed: number;
  /** Those of them that were parsed after a precompiled header. */
  precompiled: number;
  headersBuilt: number;
}

export function noWork(): ReadStatistics {
  return { parsed: 0, precompiled: 0, headersBuilt: 0 };
}

export function extractOptionsOf({ lint = false, matchers }: ReadOptions): ExtractOptions {
  return { lint, matchers };
}
