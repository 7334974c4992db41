// The one file behind every entry point, so that they share classes and state. Values and their
// codecs refer to each other; starting from the builtins evaluates each before its first use.
import { builtins } from "./builtins.js";
import { isFunction } from "./guards.js";
import * as v1 from "./v1.js";

/** The build makes this `exports`. Plain properties need none of a bundler's helpers. */
declare const BUNDLE_EXPORTS: object;

Object.assign(BUNDLE_EXPORTS, v1, { builtins });

// Bundlers rename classes, and messages show their names.
for (const [name, value] of Object.entries(v1)) {
  if (isFunction(value)) Object.defineProperty(value, "name", { value: name });
}
