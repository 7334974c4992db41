import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { machine } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, firstOf, type Search } from "./places.js";
import { searchHostCompiler } from "./programs.js";

export interface StandardHeaders {
  /** The folder that holds `<vector>`. */
  directory: string;
  /** All that hold the C and C++ libraries' headers. */
  directories: string[];
  /** What makes libclang use them. */
  arguments: string[];
}

/**
 * Left alone, clang takes the newest GCC folder even if it has no C++ headers, which is what
 * installing a newer `gcc` without its `g++` leaves behind.
 */
export function searchStandardHeaders(): Search<StandardHeaders> {
  const tried: string[] = [];
  const installations = ["/usr/lib/gcc", "/usr/lib64/gcc"]
    .flatMap((folder) => entriesOf(folder, new RegExp(`^${machine()}-.*linux`)))
    .flatMap((folder) => entriesOf(folder, /^\d/));
  return {
    name: "The C++ standard headers",
    found: firstOf(installations, tried, inspectGcc) ?? askCompiler(tried),
    tried,
    remedy: "Install a C++ compiler (`apt install g++`, `dnf install gcc-c++`), or set CXX to one.",
  };
}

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
    join("/usr/include", target),
    "/usr/include",
    extras,
  ].filter((folder) => existsSync(folder));
  return {
    directory,
    directories,
    arguments: [`--gcc-install-dir=${installation}`, "-idirafter", extras],
  };
}

function askCompiler(tried: string[]): StandardHeaders | undefined {
  const compiler = searchHostCompiler().found;
  tried.push(compiler ? `${compiler} -E -v` : "a C++ compiler on PATH");
  if (!compiler) return undefined;
  const { stderr } = spawnSync(compiler, ["-E", "-v", "-x", "c++", "-"], {
    input: "",
    encoding: "utf8",
    timeout: 20_000,
    env: { ...process.env, LC_ALL: "C" },
  });
  const list = /<\.\.\.> search starts here:\n(.*?)\nEnd of search/s.exec(stderr ?? "")?.[1] ?? "";
  const folders = list.split("\n").map((line) => resolve(line.trim()));
  const directory = folders.find((folder) => existsSync(join(folder, "vector")));
  if (!directory) return undefined;
  // The C++ folders go before clang's own headers and the C ones after, as a driver orders them.
  const flags = folders.flatMap((folder) => [
    folder.includes("/c++") ? "-cxx-isystem" : "-idirafter",
    folder,
  ]);
  return { directory, directories: folders, arguments: ["-nostdlibinc", ...flags] };
}
