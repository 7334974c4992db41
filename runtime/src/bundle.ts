// The one file behind every entry point, so that they share classes and state. Values and their
// codecs refer to each other; starting from the builtins evaluates each before its first use.
import "./builtins.js";

export * as index from "./index.js";
export * as reflection from "./reflection.js";
export * as v1 from "./v1.js";
