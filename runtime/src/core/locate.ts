// Finds the addon and TVM-FFI.
import type * as ChildProcess from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { ancestors, BUNDLE_FOLDER, fileOfCaller, findAbove, PLUGIN_ADVICE } from "./load-paths.js";

/** The build fills this in from package.json. */
declare const RUNTIME_VERSION: string;

export const TVM_FFI_LIBRARY = "libtvm_ffi.so";

const ADDON = "ffi_gen.node";
const PLATFORM = `${process.platform}-${process.arch}`;
const PUBLISHED_PLATFORMS = ["linux-x64", "linux-arm64"];
const OWN_FILE = fileOfCaller(fileOfCaller);

/** The folder with this platform's addon, and with the TVM-FFI that the package includes. */
function findPrebuilds(): string | undefined {
  const installed = join(OWN_FILE, "../../prebuilds", PLATFORM);
  if (existsSync(join(installed, ADDON))) return installed;
  const copied = findAbove(OWN_FILE, join(BUNDLE_FOLDER, PLATFORM));
  if (copied) return copied;
  // A bundle that was made without a plugin still works while the same release is installed.
  const manifest = findAbove(OWN_FILE, "node_modules/@ffi-gen/runtime/package.json");
  if (!manifest) return undefined;
  const { version } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
  const nearby = join(manifest, "../prebuilds", PLATFORM);
  return version === RUNTIME_VERSION && existsSync(nearby) ? nearby : undefined;
}

function unsupported(platform: string): string {
  return `@ffi-gen/runtime runs on Linux with glibc, on x64 and arm64, but this is ${platform}.`;
}

export function locateAddon(): string {
  const override = process.env["FFI_GEN_ADDON"];
  if (override) return override;
  const prebuilds = findPrebuilds();
  if (prebuilds) return join(prebuilds, ADDON);
  if (!PUBLISHED_PLATFORMS.includes(PLATFORM)) throw new Error(unsupported(PLATFORM));
  throw new Error(
    OWN_FILE.endsWith("/runtime/dist/runtime.js")
      ? `${join(OWN_FILE, "../../prebuilds", PLATFORM, ADDON)} is missing. Install @ffi-gen/runtime on this machine.`
      : `@ffi-gen/runtime was bundled into ${OWN_FILE} without its addon. ${PLUGIN_ADVICE}`,
  );
}

/** The error for an addon that was found, but that the dynamic linker rejects. */
export function explainAddonFailure(cause: unknown): Error {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  if (!header.glibcVersionRuntime) return new Error(unsupported(`${PLATFORM} without glibc`));
  const reason = (cause as Error).message;
  return new Error(`@ffi-gen/runtime has no working addon for ${PLATFORM}: ${reason}`, { cause });
}

export interface TvmFfiSearch {
  /** The folder that holds TVM-FFI's `include/` and `lib/`. */
  root?: string;
  /** Every place that was looked at, in order. */
  tried: string[];
}

/**
 * Finds a TVM-FFI installation that holds `marker`: the user's own, or else the package's. When
 * `FFI_GEN_TVM_FFI_DIR` is set, nothing else is tried: a silent fallback would hide a typo behind
 * another version.
 */
export function searchTvmFfi(marker: string = join("lib", TVM_FFI_LIBRARY)): TvmFfiSearch {
  const override = process.env["FFI_GEN_TVM_FFI_DIR"];
  if (override) {
    const root = resolve(override);
    return {
      ...(existsSync(join(root, marker)) && { root }),
      tried: [`${root} (FFI_GEN_TVM_FFI_DIR)`],
    };
  }
  const tried: string[] = [];
  for (const root of candidates(tried)) {
    if (tried.includes(root)) continue;
    tried.push(root);
    if (existsSync(join(root, marker))) return { root, tried };
  }
  return { tried };
}

/** Most programs get to the end of this list each time they start, so it does not start Python. */
function* candidates(tried: string[]): Generator<string> {
  const { VIRTUAL_ENV, CONDA_PREFIX, HOME } = process.env;
  if (VIRTUAL_ENV) yield* installationsUnder(VIRTUAL_ENV);
  for (const folder of [...ancestors(process.cwd()), ...ancestors(dirname(OWN_FILE))]) {
    if (existsSync(join(folder, ".venv"))) yield* installationsUnder(join(folder, ".venv"));
  }
  const libraryFolder = askTvmFfiConfig(tried);
  if (libraryFolder) yield dirname(libraryFolder);
  if (CONDA_PREFIX) yield* installationsUnder(CONDA_PREFIX);
  yield* foldersIn("PYTHONPATH").map((folder) => join(folder, "tvm_ffi"));
  if (HOME) yield* installationsUnder(join(HOME, ".local"));
  yield* foldersIn("LD_LIBRARY_PATH").map(dirname);
  yield* installationsUnder("/usr/local");
  yield* installationsUnder("/usr");
  const prebuilds = findPrebuilds();
  if (prebuilds) yield join(prebuilds, "tvm-ffi");
}

function foldersIn(variable: string): string[] {
  const folders = (process.env[variable] ?? "").split(delimiter);
  return folders.filter(Boolean).map((folder) => resolve(folder));
}

function* installationsUnder(prefix: string): Generator<string> {
  const lib = join(prefix, "lib");
  for (const python of namesIn(lib).filter((name) => name.startsWith("python3"))) {
    const sites = ["site-packages", "dist-packages"].map((site) => join(lib, python, site));
    yield* sites.filter(existsSync).map((site) => join(site, "tvm_ffi"));
  }
  yield prefix;
}

/** A folder that is missing or private, such as another user's home, holds nothing for us. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The wheel installs this program, so it covers every Python on the PATH. */
function askTvmFfiConfig(tried: string[]): string | undefined {
  const program = foldersIn("PATH")
    .map((folder) => join(folder, "tvm-ffi-config"))
    .find(existsSync);
  if (!program) return undefined;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, rarely needed
  const { spawnSync } = require("node:child_process") as typeof ChildProcess;
  const { status, stdout } = spawnSync(program, ["--libdir"], {
    encoding: "utf8",
    timeout: 20_000,
  });
  if (status === 0) return stdout.trim();
  tried.push(`${program} (it failed)`);
  return undefined;
}

/** `offered` gives an SDK's own libtvm_ffi, which only `FFI_GEN_TVM_FFI_DIR` outranks. */
export function locateTvmFfi(offered?: () => string): string {
  if (offered && !process.env["FFI_GEN_TVM_FFI_DIR"]) return offered();
  const { root, tried } = searchTvmFfi();
  if (root) return join(root, "lib", TVM_FFI_LIBRARY);
  throw new Error(
    `Cannot find ${TVM_FFI_LIBRARY}. Run "pip install apache-tvm-ffi", or set FFI_GEN_TVM_FFI_DIR ` +
      `to the folder that holds its lib/. Tried:\n${tried.map((place) => `  ${place}`).join("\n")}`,
  );
}
