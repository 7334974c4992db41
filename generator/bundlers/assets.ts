// What the plugins share: which native files a module needs, and their places in the output.
import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { BUNDLE_FOLDER } from "@ffi-gen/runtime/internal";
import { findLicences, TVM_FFI_LIBRARY } from "../backend/package/native-files.js";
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
  const assets: Asset[] = [];
  const rewritten = rewriteNativePaths(code, file, (source) => {
    // One folder for each source folder: names may repeat, and libraries link their neighbours.
    const folder = join(BUNDLE_FOLDER, digest(relative(".", dirname(source))).slice(0, 8));
    const licences = basename(source) === TVM_FFI_LIBRARY ? licencesBeside(source) : [];
    assets.push(...[source, ...licences].map((each) => assetIn(folder, each)));
    return JSON.stringify(assetIn(folder, source).name);
  });
  return rewritten && { ...rewritten, assets };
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

/** Where a package that bundles TVM-FFI keeps them. */
function licencesBeside(library: string): string[] {
  return ["LICENSE", "NOTICE"].map((name) => join(library, "../tvm-ffi", name)).filter(existsSync);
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
