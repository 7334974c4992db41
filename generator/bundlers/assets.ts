// What the plugins share: which native files a module needs, and their places in the output.
import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { BUNDLE_FOLDER } from "@ffi-gen/runtime/internal";
import {
  findLicences,
  licencesIn,
  TVM_FFI_LIBRARY,
  tvmLicences,
} from "../backend/package/native-files.js";
import { tvmRuntimeFilesOf } from "../frontend/binary/runtime-libraries.js";
import { uniqueBy } from "../model/collections.js";
import { digest } from "../support/digest.js";
import { findTvmFfi } from "../toolchain/tvm-ffi.js";
import { rewriteNativePaths, type Rewritten } from "./sdk-module.js";

/** The files that `collectAssets` can accept, unless another plugin generates the module. */
export const NATIVE_MODULES = /\/(bindings\.[jt]s|runtime\/dist\/runtime\.js)$/;

export interface Asset {
  /** Relative to the bundler's output folder. */
  name: string;
  source: string;
}

/** The native files of the runtime or of an SDK, with the code that finds their copies. */
export function collectAssets(
  code: string,
  file: string,
): (Rewritten & { assets: Asset[] }) | undefined {
  if (file.endsWith("/runtime/dist/runtime.js")) {
    const assets = runtimeAssets(file);
    return assets && { code, warnings: [], assets };
  }
  const libraries: string[] = [];
  const rewritten = rewriteNativePaths(code, file, (library) => {
    libraries.push(library);
    return JSON.stringify(assetIn(folderFor(library), library).name);
  });
  return rewritten && { ...rewritten, assets: libraryAssets(libraries) };
}

function libraryAssets(libraries: string[]): Asset[] {
  const tvmRuntime = tvmRuntimeFilesOf(libraries);
  const assets = libraries.flatMap((library) => {
    const folder = folderFor(library);
    const place = (subfolder: string, files: string[]): Asset[] =>
      files.map((file) => assetIn(join(folder, subfolder), file));
    const isTvmFfi = basename(library) === TVM_FFI_LIBRARY;
    return [
      // The addon looks for TVM's runtime beside the library that needs it.
      ...place(".", [library, ...tvmRuntime]),
      ...place("tvm", tvmRuntime.flatMap(tvmLicences)),
      ...place("tvm-ffi", isTvmFfi ? licencesIn(join(library, "../tvm-ffi")) : []),
    ];
  });
  return uniqueBy(assets, ({ name }) => name);
}

/** One for each source folder: file names may repeat, and libraries link their neighbours. */
function folderFor(library: string): string {
  return join(BUNDLE_FOLDER, digest(relative(".", dirname(library))).slice(0, 8));
}

/** With the TVM-FFI that this project uses, since its libraries were built against that one. */
function runtimeAssets(runtimeFile: string): Asset[] | undefined {
  const platform = `${process.platform}-${process.arch}`;
  const addon = join(runtimeFile, "../../prebuilds", platform, "ffi_gen.node");
  if (!existsSync(addon)) return undefined;
  const folder = join(BUNDLE_FOLDER, platform);
  const { root, libraryDirectory } = findTvmFfi();
  return [
    assetIn(folder, addon),
    assetIn(join(folder, "tvm-ffi/lib"), join(libraryDirectory, TVM_FFI_LIBRARY)),
    ...findLicences(root).map((licence) => assetIn(join(folder, "tvm-ffi"), licence)),
  ];
}

function assetIn(folder: string, source: string): Asset {
  return { name: join(folder, basename(source)), source };
}

export function copyAssets(assets: Asset[], outputFolder: string): void {
  for (const { name, source } of assets) {
    const target = join(outputFolder, name);
    mkdirSync(dirname(target), { recursive: true });
    // Writing into a library would crash a program that has it open, as under a watcher.
    const staged = `${target}.${process.pid}.tmp`;
    copyFileSync(source, staged);
    renameSync(staged, target);
  }
}
