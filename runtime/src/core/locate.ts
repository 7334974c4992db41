import type * as ChildProcess from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

export const TVM_FFI_LIBRARY = "libtvm_ffi.so";

export interface TvmFfiSearch {
  /** The folder that holds TVM-FFI's `include/` and `lib/`. */
  root?: string;
  /** Every place that was looked at, in order. */
  tried: string[];
}

/**
 * Finds a TVM-FFI installation that holds `marker`. When `FFI_GEN_TVM_FFI_DIR` is set, nothing
 * else is tried: a silent fall-back would hide a typo behind another version.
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

/** Lazy, so that Python starts only when the cheap places have failed. */
function* candidates(tried: string[]): Generator<string> {
  const { VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  if (VIRTUAL_ENV) yield* installationsUnder(VIRTUAL_ENV);
  for (const folder of [...ancestors(process.cwd()), ...ancestors(__dirname)]) {
    if (existsSync(join(folder, ".venv"))) yield* installationsUnder(join(folder, ".venv"));
  }
  const libraryFolder = ask(tried, "tvm-ffi-config", ["--libdir"]);
  if (libraryFolder) yield dirname(libraryFolder);
  if (CONDA_PREFIX) yield* installationsUnder(CONDA_PREFIX);
  // find_spec does not import the package, which could import torch.
  const script = "import importlib.util as u; print(u.find_spec('tvm_ffi').origin)";
  const packageEntry = ask(tried, "python3", ["-c", script]);
  if (packageEntry) yield dirname(packageEntry);
  for (const folder of (process.env["LD_LIBRARY_PATH"] ?? "").split(delimiter)) {
    if (folder) yield dirname(resolve(folder));
  }
  yield* ["/usr/local", "/usr"];
}

function* installationsUnder(prefix: string): Generator<string> {
  const lib = join(prefix, "lib");
  const pythons = existsSync(lib)
    ? readdirSync(lib).filter((name) => name.startsWith("python3"))
    : [];
  for (const python of pythons.sort()) yield join(lib, python, "site-packages", "tvm_ffi");
  yield prefix;
}

function* ancestors(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

function ask(tried: string[], command: string, args: string[]): string | undefined {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, rarely needed
  const { execFileSync } = require("node:child_process") as typeof ChildProcess;
  try {
    return execFileSync(command, args, { encoding: "utf8", stdio: "pipe", timeout: 20_000 }).trim();
  } catch {
    tried.push(`${command} (not on PATH, or it knows no TVM-FFI)`);
    return undefined;
  }
}
