export { openCache, type CacheOptions } from "../../../support/cache.js";
export { digest, digestOfCode } from "../../../support/digest.js";
export type { ReadOptions, ReadResult } from "./options.js";
export { readEachSource, readSources } from "./read-sources.js";
