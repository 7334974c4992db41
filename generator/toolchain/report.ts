import { searchCuda, searchNvcc, type Cuda } from "./cuda.js";
import { searchLibclang, type Libclang } from "./libclang.js";
import type { Search } from "./places.js";
import { searchClangFormat, searchHostCompiler } from "./programs.js";
import { searchStandardHeaders, type StandardHeaders } from "./standard-headers.js";
import { searchTvmFfi, type TvmFfi } from "./tvm-ffi.js";

export interface ToolchainReport {
  libclang: Search<Libclang>;
  standardHeaders: Search<StandardHeaders>;
  tvmFfi: Search<TvmFfi>;
  cuda: Search<Cuda>;
  nvcc: Search<string>;
  hostCompiler: Search<string>;
  clangFormat: Search<string>;
}

/** Looks for every part, and throws for none that is missing. */
export function reportToolchain(): ToolchainReport {
  return {
    libclang: searchLibclang(),
    standardHeaders: searchStandardHeaders(searchHostCompiler().found),
    tvmFfi: searchTvmFfi(),
    cuda: searchCuda(),
    nvcc: searchNvcc(),
    hostCompiler: searchHostCompiler(),
    clangFormat: searchClangFormat(),
  };
}
