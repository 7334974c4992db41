import { existsSync } from "node:fs";
import { machine } from "node:os";
import { basename, dirname, join } from "node:path";
import { physicalPath } from "../support/real-path.js";
import { askCompiler, entriesOf, firstOf, type Search } from "./places.js";

export interface StandardHeaders {
  /** The folder that holds `<vector>`. */
  directory: string;
  /** All that the compiler searches without being told, whether they exist or not. */
  directories: string[];
  /** What makes libclang use them. */
  arguments: string[];
}

/** Where a compiler keeps its own `stddef.h` and intrinsics. Clang's come before them. */
const COMPILERS_OWN = /\/(gcc|clang)\/.*\/include(-fixed)?$/;

/**
 * The headers of the compiler that builds the sources. `flags` are those that choose them, such as
 * `--sysroot`. Without such flags, any installed GCC's will do if that compiler has none.
 */
export function searchStandardHeaders(
  compiler: string | undefined,
  flags: string[] = [],
): Search<StandardHeaders> {
  const tried = [compiler ? [compiler, ...flags, "-E -v"].join(" ") : "a C++ compiler on PATH"];
  const installations = (flags.length > 0 ? [] : ["/usr/lib/gcc", "/usr/lib64/gcc"])
    .flatMap((folder) => entriesOf(folder, new RegExp(`^${machine()}-.*linux`)))
    .flatMap((folder) => entriesOf(folder, /^\d/));
  return {
    name: "The C++ standard headers",
    found: (compiler && headersOf(compiler, flags)) || firstOf(installations, tried, inspectGcc),
    tried,
    remedy: "Install a C++ compiler (`apt install g++`, `dnf install gcc-c++`), or set CXX to one.",
  };
}

function headersOf(compiler: string, flags: string[]): StandardHeaders | undefined {
  const report = askCompiler(compiler, [...flags, "-E", "-v", "-x", "c++", "/dev/null"]) ?? "";
  const list = /<\.\.\.> search starts here:\n(.*?)\nEnd of search/s.exec(report)?.[1] ?? "";
  const folders = list.split("\n").map((line) => physicalPath(line.trim()));
  const directory = list && folders.find((folder) => existsSync(join(folder, "vector")));
  if (!directory) return undefined;
  const missing = [...report.matchAll(/^ignoring nonexistent directory "(.*)"$/gm)];
  const [, target = "", architecture] = /^Target: (([^-]+).*)$/m.exec(report) ?? [];
  const isCross =
    architecture !== undefined && architecture !== machine().replace("arm64", "aarch64");
  const ofCxx = folders.filter(
    (folder) => folder.startsWith(directory) || folder.includes("/c++/"),
  );
  const others = folders.filter((folder) => !ofCxx.includes(folder));
  const isOwn = (folder: string): number => Number(COMPILERS_OWN.test(folder));
  return {
    directory,
    directories: [...folders, ...missing.map(([, folder = ""]) => physicalPath(folder))],
    arguments: [
      ...(isCross && target.includes("linux") ? ["-target", target] : []),
      "-nostdlibinc",
      ...ofCxx.flatMap((folder) => ["-stdlib++-isystem", folder]),
      ...others.sort((a, b) => isOwn(a) - isOwn(b)).flatMap((folder) => ["-idirafter", folder]),
    ],
  };
}

/** Left alone, clang takes the newest GCC folder even if that has no C++ headers. */
function inspectGcc(installation: string): StandardHeaders | undefined {
  const directory = join("/usr/include/c++", basename(installation));
  if (!existsSync(join(directory, "vector")) || !existsSync(join(installation, "crtbegin.o"))) {
    return undefined;
  }
  // GCC's own folder goes last, for what clang does not ship, such as omp.h.
  const extras = join(installation, "include");
  const target = basename(dirname(installation));
  const directories = [
    directory,
    join("/usr/include", target, "c++", basename(installation)),
    join(directory, target),
    "/usr/local/include",
    join("/usr/include", target),
    "/usr/include",
    extras,
  ];
  return {
    directory,
    directories,
    arguments: [`--gcc-install-dir=${installation}`, "-idirafter", extras],
  };
}
