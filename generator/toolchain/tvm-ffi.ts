import { existsSync } from "node:fs";
import { join } from "node:path";
import { searchTvmFfi as searchInstallation } from "@ffi-gen/runtime/internal";
import { required, type Search } from "./places.js";

export interface TvmFfi {
  root: string;
  includeDirectories: string[];
  libraryDirectory: string;
}

/** The header that marks an include folder as TVM-FFI's. */
export const TVM_FFI_HEADER = "tvm/ffi/c_api.h";

export function findTvmFfi(): TvmFfi {
  return required(searchTvmFfi());
}

export function searchTvmFfi(): Search<TvmFfi> {
  const { root, tried } = searchInstallation(join("include", TVM_FFI_HEADER));
  return {
    name: "TVM-FFI",
    found: root === undefined ? undefined : describe(root),
    tried,
    remedy:
      "Run `pip install apache-tvm-ffi` in the active environment, or set FFI_GEN_TVM_FFI_DIR " +
      "to a folder with its include/ and lib/.",
  };
}

function describe(root: string): TvmFfi {
  const includeDirectories = [join(root, "include")];
  // A source checkout keeps DLPack apart; the wheel has a copy in include/.
  const dlpack = join(root, "3rdparty", "dlpack", "include");
  if (!existsSync(join(root, "include", "dlpack")) && existsSync(dlpack)) {
    includeDirectories.push(dlpack);
  }
  return { root, includeDirectories, libraryDirectory: join(root, "lib") };
}
