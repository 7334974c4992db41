import { dirname } from "node:path";
import { collectAssets, copyAssets, type Asset } from "./assets.js";
import { redirectCommonJs } from "./sdk-module.js";

/** The part of the plugin API that is used here. Rollup, Rolldown and Vite all have it. */
interface Context {
  warn(message: string): void;
  addWatchFile(file: string): void;
  getModuleIds(): Iterable<string>;
  getModuleInfo(id: string): { meta: Record<string, unknown> } | null;
}

export interface RollupPlugin {
  name: string;
  enforce: "pre";
  configResolved(config: { command: string }): void;
  load(id: string): string | undefined;
  transform(
    this: Context,
    code: string,
    id: string,
  ): { code: string; map: null; meta: Record<string, unknown> } | undefined;
  writeBundle(this: Context, output: { dir?: string; file?: string }): void;
}

/** A Rollup plugin that copies the native files of SDKs and of the runtime beside the bundle. */
export function ffiGen(): RollupPlugin {
  let viteCommand: string | undefined;
  return {
    name: "ffi-gen:native-files",
    enforce: "pre",
    configResolved({ command }) {
      viteCommand = command;
    },
    // Rollup alone cannot read TypeScript.
    load: (id) => (viteCommand ? redirectCommonJs(id) : undefined),
    transform(code, id) {
      // Vite's development server runs modules where they are.
      if (viteCommand === "serve") return undefined;
      const module = collectAssets(code, id);
      if (!module) return undefined;
      for (const warning of module.warnings) this.warn(warning);
      for (const { source } of module.assets) this.addWatchFile(source);
      // Kept with the module, so that a client build that shares this plugin gets none of them.
      return { code: module.code, map: null, meta: { ffiGenAssets: module.assets } };
    },
    // Not `emitFile`: Vite drops the assets of a server build.
    writeBundle({ dir, file = "" }) {
      const assets = [...this.getModuleIds()].flatMap(
        (id) => (this.getModuleInfo(id)?.meta["ffiGenAssets"] as Asset[] | undefined) ?? [],
      );
      copyAssets(assets, dir ?? dirname(file));
    },
  };
}

export default ffiGen;
