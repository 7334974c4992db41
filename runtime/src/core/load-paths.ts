// Where native files are, also when a compiler or a bundler has moved the code that names them.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder in a bundler's output to which ffi-gen's plugins copy native files. */
export const BUNDLE_FOLDER = "ffi-gen-native";

export const PLUGIN_ADVICE =
  "Add ffi-gen's plugin to the bundler: the default export of @ffi-gen/cli/esbuild, /webpack, " +
  "/rollup or /vite, or in next.config withFfiGen from @ffi-gen/cli/next. " +
  `Deploy the ${BUNDLE_FOLDER} folder that it writes with the bundle.`;

/**
 * The file on disk whose code called `callee`. Bundlers remove or falsify `__filename` and
 * `import.meta.url`, and neither compiles both as ESM and as CommonJS.
 */
export function fileOfCaller(callee: (...args: never[]) => unknown): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 4;
    Error.prepareStackTrace = (_error, sites) => sites.map(fileOfSite).find(Boolean);
    const holder: { stack?: string } = {};
    Error.captureStackTrace(holder, callee);
    return toPath(holder.stack ?? resolve("sdk"));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/**
 * Evaluated code has no file name. Vite's server gives its path as a `sourceURL`. webpack's
 * development mode gives none, so the next frame serves, which is in the bundle.
 */
function fileOfSite(site: NodeJS.CallSite): string | undefined {
  const file = site.getFileName();
  if (file) return file;
  const sourceUrl = site.getScriptNameOrSourceURL();
  if (!sourceUrl?.startsWith("/")) return undefined;
  return [sourceUrl, sourceUrl.replaceAll("%20", " ")].find(existsSync);
}

export function toPath(pathOrUrl: string): string {
  return pathOrUrl.startsWith("file:") ? fileURLToPath(pathOrUrl) : pathOrUrl;
}

export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

/** The nearest `path` in the folder of `file` or above it. Bundlers put chunks in subfolders. */
export function findAbove(file: string, path: string): string | undefined {
  return ancestors(dirname(file))
    .map((folder) => join(folder, path))
    .find(existsSync);
}

/**
 * Where the file is that an SDK names as `path`, or if it is nowhere, where it should be.
 * `packageRoot` leads from the SDK's folder, as generated, to its project's package.json.
 */
export function locateSdkFile(sdkFile: string, path: string, packageRoot?: string): string {
  const file = withoutVirtualFolder(sdkFile);
  const expected = resolve(dirname(file), path);
  if (existsSync(expected)) return expected;
  if (path.startsWith(`${BUNDLE_FOLDER}/`)) return findAbove(file, path) ?? expected;
  if (packageRoot === undefined) return expected;
  // The SDK has been compiled or bundled into another folder of its project, such as dist/.
  const inProject = relative(resolve(dirname(file), packageRoot), expected);
  const found = ancestors(dirname(file))
    .filter((folder) => existsSync(join(folder, "package.json")))
    .map((folder) => join(folder, inProject))
    .find(existsSync);
  return found ?? expected;
}

/** What to add to the error for a missing file, if the SDK's code is part of a bundle. */
export function adviceForMissingFile(sdkFile: string): string | undefined {
  if (basename(sdkFile).startsWith("bindings.")) return undefined;
  return `The SDK was bundled into ${sdkFile} without its native files. ${PLUGIN_ADVICE}`;
}

/** Yarn gives a workspace that has peer dependencies a path that only Node's `fs` understands. */
function withoutVirtualFolder(file: string): string {
  if (!process.versions["pnp"]) return file;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- only Yarn's users pay for it
  const { findPnpApi } = require("node:module") as {
    findPnpApi(path: string): { resolveVirtual?(path: string): string | null } | null;
  };
  return findPnpApi(file)?.resolveVirtual?.(file) ?? file;
}
