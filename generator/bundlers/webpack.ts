import { fileURLToPath } from "node:url";
import { NATIVE_MODULES } from "./assets.js";

export interface WebpackPlugin {
  apply(compiler: { options: { module: { rules: unknown[] } } }): void;
}

/** A webpack plugin that copies the native files of SDKs and of the runtime beside the bundle. */
export function ffiGen(): WebpackPlugin {
  const loader = fileURLToPath(new URL("webpack-loader.js", import.meta.url));
  return {
    // A loader, since webpack's persistent cache keeps the files that a loader emits.
    apply({ options }) {
      options.module.rules.push({ test: NATIVE_MODULES, enforce: "pre", loader });
    },
  };
}

export default ffiGen;
