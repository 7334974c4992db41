import { existsSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { watch as watchPaths, type FSWatcher } from "chokidar";
import { CONFIG_NAMES } from "../config/file.js";
import { isSkippedFolder, SOURCE_NAME, sourceFolders } from "../config/sources.js";
import { buildSdk } from "./build.js";
import { generateSdk } from "./generate.js";
import { changedSince } from "./pipeline/build-library.js";
import { report } from "./reporter.js";
import { projectOf, type Request } from "./request.js";

/** Editors write in bursts, and chokidar reports only the first change in 50 ms. */
const SETTLE_MS = 60;

interface Inputs {
  /** Some do not exist yet, and would matter if they did. */
  files: Set<string>;
  /** Where a new source may appear. */
  folders: string[];
}

/** Generates or builds again after each change. Only a usage error in the first run ends it. */
export async function watch(request: Request, builds: boolean): Promise<void> {
  const configs = (request.config ? [request.config] : CONFIG_NAMES).map((name) => resolve(name));
  let inputs: Inputs = { files: new Set(), folders: [] };
  let watcher: FSWatcher | undefined;
  let changed = (): void => undefined;

  for (;;) {
    const started = Date.now();
    const change = new Promise<void>((resolve) => (changed = resolve));
    const found: Inputs = { files: new Set(configs), folders: [] };
    const add = (paths: string[]): void => paths.forEach((path) => found.files.add(path));
    const status = await report(request.json ?? false, async () => {
      const project = await projectOf(request);
      add(project.configFiles);
      for (const { sources } of project.libraries) {
        add(sources.patterns.map((pattern) => resolve(sources.base, pattern)));
        found.folders.push(...sourceFolders(sources));
      }
      return (builds ? buildSdk : generateSdk)(project, request, add);
    });
    if (status === 2 && !watcher) {
      process.exitCode = status;
      return;
    }
    // A run that failed may have stopped before it saw all its inputs.
    if (status !== 0) add([...inputs.files]);
    if (!watcher || describe(found) !== describe(inputs)) {
      const fresh = [...found.files].filter((file) => !inputs.files.has(file));
      const previous = watcher;
      inputs = found;
      watcher = await startWatching(inputs, () => changed());
      await previous?.close();
      if (fresh.some((file) => changedSince(file, started))) changed();
      if (!previous && !request.json) process.stdout.write("Watching for changes\n");
    }
    await change;
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  }
}

function describe({ files, folders }: Inputs): string {
  return JSON.stringify([[...files].sort(), folders]);
}

/** Watches folders, not files, since editors save by replacing a file. */
async function startWatching({ files, folders }: Inputs, onChange: () => void): Promise<FSWatcher> {
  const roots = new Set(folders);
  const onTheWay = new Set<string>();
  for (const file of files) {
    let folder = dirname(file);
    for (; !existsSync(folder); folder = dirname(folder)) onTheWay.add(folder);
    // Given the file system's root, chokidar takes everything below it for deleted.
    if (folder !== dirname(folder)) roots.add(folder);
  }
  const inSourceFolder = (path: string): boolean =>
    folders.some(
      (folder) =>
        path.startsWith(folder + sep) &&
        !path
          .slice(folder.length + 1)
          .split(sep)
          .some(isSkippedFolder),
    );
  const matters = (path: string): boolean =>
    files.has(path) || (SOURCE_NAME.test(path) && inSourceFolder(path));
  const watcher = watchPaths([...roots], {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored(path, status) {
      if (roots.has(path) || onTheWay.has(path)) return false;
      return status?.isFile() ? !matters(path) : !files.has(path) && !inSourceFolder(path);
    },
  });
  watcher.on("all", (_event, path) => matters(path) && onChange());
  watcher.on("error", (error) => process.stderr.write(`ffi-gen: warning: ${String(error)}\n`));
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return watcher;
}
