import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  checkoutTools,
  entriesOf,
  environments,
  firstOf,
  isProgram,
  outputOf,
  pathFolders,
  required,
  sitePackages,
  type Search,
} from "./places.js";

export interface Libclang {
  library: string;
  /** The folder whose `include/` holds clang's own headers, such as `stddef.h`. */
  resourceDirectory: string;
  /** The major version. */
  version: number;
}

const OLDEST_VERSION = 18;
const LIBRARY_NAME = /^libclang(-\d+)?(\.so(\.\d+)*|(\.\d+)*\.dylib)$/;
const REMEDY =
  `Install libclang ${OLDEST_VERSION} or newer with its headers (Debian and Ubuntu: ` +
  "`apt install libclang1-19 libclang-common-19-dev`; Fedora: `dnf install clang-libs`; " +
  "conda: `conda install -c conda-forge libclang clang`), or set FFI_GEN_LIBCLANG to its file or folder.";

export function findLibclang(): Libclang {
  return required(searchLibclang());
}

/** With FFI_GEN_LIBCLANG set nothing else is tried: a fall-back would hide a typo. */
export function searchLibclang(): Search<Libclang> {
  const tried: string[] = [];
  const override = process.env["FFI_GEN_LIBCLANG"];
  const places = override ? [resolve(override)] : candidates(tried);
  const found = firstOf(places, tried, (place) => {
    for (const library of librariesAt(place)) {
      const outcome = inspect(library);
      if (typeof outcome !== "string") return outcome;
      tried.push(`${library} (${outcome})`);
    }
    return undefined;
  });
  if (override) tried[0] += " (FFI_GEN_LIBCLANG)";
  return { name: "libclang", found, tried, remedy: REMEDY };
}

function* candidates(tried: string[]): Generator<string> {
  for (const prefix of [...environments(), ...checkoutTools()]) {
    yield prefix;
    const wheels = sitePackages(prefix).map((site) => join(site, "clang", "native"));
    yield* wheels.filter((folder) => existsSync(folder));
  }
  for (const parent of ["/usr/lib", "/usr/lib64", "/usr/lib/llvm", "/usr/local", "/opt"]) {
    yield* entriesOf(parent, parent.endsWith("llvm") ? /^\d+$/ : /^llvm/);
  }
  yield* pathFolders("LD_LIBRARY_PATH");
  yield* ["/usr/local", "/usr", "/opt/homebrew/opt/llvm", "/usr/local/opt/llvm"];
  tried.push("ldconfig -p");
  const known = outputOf("ldconfig", ["-p"]) ?? outputOf("/sbin/ldconfig", ["-p"]) ?? "";
  for (const [, path = ""] of known.matchAll(/=> (.+)$/gm)) {
    if (LIBRARY_NAME.test(basename(path))) yield path;
  }
  tried.push("clang -print-resource-dir");
  for (const clang of pathFolders().flatMap((folder) => entriesOf(folder, /^clang(-\d+)?$/))) {
    const resources = isProgram(clang) && outputOf(clang, ["-print-resource-dir"]);
    if (resources) yield resolve(resources, "../../..");
  }
}

function librariesAt(place: string): string[] {
  if (!existsSync(place)) return [];
  if (statSync(place).isFile()) return [place];
  return [place, join(place, "lib"), join(place, "lib64")]
    .flatMap((folder) => entriesOf(folder, LIBRARY_NAME))
    .filter((library) => existsSync(library));
}

/** The library with its headers, or why it will not do. */
function inspect(path: string): Libclang | string {
  const library = realpathSync(path);
  // Since LLVM 13 the soname may stay at 13, so that number tells nothing.
  const named = Number(/\d+/.exec(basename(library))?.[0] ?? NaN);
  const stated = named === 13 || Number.isNaN(named) ? undefined : named;
  const folders = [dirname(path), dirname(library), join(dirname(library), "../lib")];
  if (stated) folders.push(`/usr/lib/llvm-${stated}/lib`, "/usr/lib", "/usr/lib64");
  const resources = folders
    .flatMap((folder) => entriesOf(join(folder, "clang"), /^\d/))
    .map((folder) => ({ folder, version: parseInt(basename(folder)) }))
    .find(
      ({ folder, version }) =>
        version === (stated ?? version) && existsSync(join(folder, "include", "stddef.h")),
    );
  const version = stated ?? resources?.version;
  if (version && version < OLDEST_VERSION) return `version ${version} is too old`;
  if (!resources) return `its headers, lib/clang/${version ?? "N"}/include, are missing`;
  return { library, resourceDirectory: realpathSync(resources.folder), version: resources.version };
}
