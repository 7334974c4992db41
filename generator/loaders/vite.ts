import { statSync } from "node:fs";
import type { Plugin } from "vite";
import { ffiGen as nativeFiles } from "../bundlers/rollup.js";
import { validated } from "../config/project.js";
import { InputError } from "../model/diagnostic.js";
import { attempt } from "../support/attempt.js";
import { IMPORTABLE, importSourceFile, type ImportOptions } from "./source-file.js";

export type { ImportOptions };

/** Lets modules import C++ and CUDA sources, and copies native files into a build's output. */
export function ffiGen(options: ImportOptions = {}): Plugin[] {
  let root = process.cwd();
  let serving = false;
  const sources: Plugin = {
    name: "ffi-gen:sources",
    enforce: "pre",
    async configResolved(config) {
      await validated(options);
      root = config.root;
      serving = config.command === "serve";
    },
    // An id with a query, such as `?raw`, is left to Vite.
    async load(id) {
      if (!IMPORTABLE.test(id) || id.startsWith("\0")) return undefined;
      const watch = (paths: string[]): void => {
        // Vite takes each for an import, which must exist.
        for (const path of paths) {
          if (path !== id && attempt(() => statSync(path).isFile())) this.addWatchFile(path);
        }
      };
      const code = await importSourceFile(id, root, options, watch).catch((error: unknown) => {
        // Vite would not watch the headers of a module that failed to load, so it fails as it runs.
        if (!serving || !(error instanceof InputError)) throw error;
        return `throw new Error(${JSON.stringify(error.message)});\nexport {};\n`;
      });
      return { code, map: { mappings: "" }, moduleType: "js" };
    },
  };
  return [sources, nativeFiles() as Plugin];
}

export default ffiGen;
