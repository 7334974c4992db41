import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { searchTvmFfi as searchInstallation } from "@ffi-gen/runtime/internal";
import { entriesOf, required, type Search } from "./places.js";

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

/**
 * The release, for people to read, if it is recorded. The number in the headers is no guide: it
 * may already be that of the next release.
 */
export function describeRelease({ root }: TvmFfi): string | undefined {
  const included = join(root, "VERSION");
  if (existsSync(join(root, "..", "ffi_gen.node")) && existsSync(included)) {
    return `version ${readFileSync(included, "utf8").trim()}, included in @ffi-gen/runtime`;
  }
  const [wheel] = entriesOf(dirname(root), /^apache_tvm_ffi-.*\.dist-info$/);
  return wheel && `version ${basename(wheel, ".dist-info").split("-")[1]}`;
}
