import { relative } from "node:path";
import { rewriteNativePaths } from "./sdk-module.js";
import type { LoaderContext } from "./webpack-loader.js";

/**
 * Makes an SDK name its files as `path.join(process.cwd(), "...")`. Next runs in the project's
 * folder, and its tracer copies the files of such paths into a standalone build.
 */
export default function traceNativeFiles(this: LoaderContext, code: string): string {
  const module = rewriteNativePaths(code, this.resourcePath, (file) => {
    return `ffiGen$path.join(process.cwd(), ${JSON.stringify(relative(this.rootContext, file))})`;
  });
  if (!module) return code;
  for (const warning of module.warnings) this.emitWarning(new Error(warning));
  return /^import /m.test(code)
    ? `import ffiGen$path from "node:path"; ${module.code}`
    : `"use strict"; const ffiGen$path = require("node:path"); ${module.code}`;
}
