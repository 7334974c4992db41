// The one file behind every entry point, so that they share classes and state. Values and their
// codecs refer to each other; starting from the builtins evaluates each before its first use.
import "./builtins.js";
import * as index from "./index.js";

export { index };
export * as reflection from "./reflection.js";
export * as v1 from "./v1.js";

// Bundlers rename classes, and messages show their names.
for (const [name, value] of Object.entries(index)) {
  if (typeof value === "function") Object.defineProperty(value, "name", { value: name });
}
