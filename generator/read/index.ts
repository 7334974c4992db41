export { openCache, type Cache, type CacheOptions } from "./cache/cache.js";
export { digest, digestOfCode } from "./cache/digest.js";
export type { ReadOptions, ReadResult, ReadStatistics } from "./options.js";
export { readEachSource, readSources } from "./read-sources.js";
