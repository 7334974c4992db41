export { openCache, type CacheOptions } from "./cache/cache.js";
export { digest, digestOfCode } from "./cache/digest.js";
export type { ReadOptions, ReadResult } from "./options.js";
export { readEachSource, readSources } from "./read-sources.js";
