import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Plugin } from "esbuild";
import { collectAssets, copyAssets, NATIVE_MODULES, type Asset } from "./assets.js";
import { COMPILED_MODULES, redirectCommonJs } from "./sdk-module.js";

/** An esbuild plugin that copies the native files of SDKs and of the runtime beside the bundle. */
export function ffiGen(): Plugin {
  return {
    name: "ffi-gen",
    setup(build) {
      const { absWorkingDir = ".", outdir, outfile } = build.initialOptions;
      const output = outdir ?? (outfile && dirname(outfile));
      if (!output) throw new Error("Set outdir or outfile, so that native files have a place.");
      let assets: Asset[] = [];
      build.onStart(() => void (assets = []));
      build.onLoad({ filter: COMPILED_MODULES }, ({ path }) => {
        const contents = redirectCommonJs(path);
        return contents === undefined ? undefined : { contents, resolveDir: dirname(path) };
      });
      build.onLoad({ filter: NATIVE_MODULES }, async ({ path }) => {
        const module = collectAssets(await readFile(path, "utf8"), path);
        if (!module) return undefined;
        assets.push(...module.assets);
        return {
          contents: module.code,
          loader: path.endsWith(".ts") ? "ts" : "js",
          resolveDir: dirname(path),
          warnings: module.warnings.map((text) => ({ text })),
          watchFiles: [path, ...module.assets.map(({ source }) => source)],
        };
      });
      build.onEnd(({ errors }) => {
        if (errors.length === 0) copyAssets(assets, resolve(absWorkingDir, output));
      });
    },
  };
}

export default ffiGen;
