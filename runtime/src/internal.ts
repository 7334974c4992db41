export { searchTvmFfi, type TvmFfiSearch } from "./locate.js";
