// For ffi-gen's own commands; it may change in any release. Searching loads no addon.
export { searchTvmFfi, type TvmFfiSearch } from "./locate.js";
export * from "./reflection.js";
