import { relative } from "node:path";
import { rewriteNativePaths } from "./sdk-module.js";
import type { LoaderContext } from "./webpack-loader.js";

/** The name by which code gets a `require` that is still there when Next traces the output. */
interface Options {
  require: string;
}

/**
 * Makes an SDK name its files as `path.join(process.cwd(), "...")`. Next runs in the project's
 * folder, and its tracer copies the files of such paths into a standalone build.
 */
export default function traceNativeFiles(
  this: LoaderContext & { getOptions(): Options },
  code: string,
): string {
  const join = `${this.getOptions().require}("node:path").join`;
  const module = rewriteNativePaths(code, this.resourcePath, (file) => {
    return `${join}(process.cwd(), ${JSON.stringify(relative(this.rootContext, file))})`;
  });
  for (const warning of module?.warnings ?? []) this.emitWarning(new Error(warning));
  return module?.code ?? code;
}
