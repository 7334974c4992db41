// The one module behind every entry point, so that they share classes and state.
export * as reflection from "./sdk/reflection.js";
export * from "./v1.js";
