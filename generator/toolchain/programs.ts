import { join } from "node:path";
import {
  checkoutTools,
  entriesOf,
  environments,
  firstOf,
  isProgram,
  locateProgram,
  pathFolders,
  required,
  type Search,
} from "./places.js";
import { isLauncher, splitWords } from "./words.js";

export function findHostCompiler(): string {
  return required(searchHostCompiler());
}

export function findClangFormat(): string {
  return required(searchClangFormat());
}

export function searchHostCompiler(): Search<string> {
  const name = "A C++ compiler";
  const remedy = "Install one (`apt install g++`, `dnf install gcc-c++`), or set CXX.";
  const override = splitWords(process.env["CXX"] ?? "", "CXX").find((word) => !isLauncher(word));
  if (override)
    return { name, found: locateProgram(override), tried: [`${override} (CXX)`], remedy };
  return { name, remedy, ...searchPrograms(["c++", "g++", "clang++"]) };
}

export function searchClangFormat(): Search<string> {
  return {
    name: "clang-format",
    remedy: "Install it (`apt install clang-format`, `pip install clang-format`) on PATH.",
    ...searchPrograms(["clang-format"]),
  };
}

/** In each folder a plain name comes before versioned ones such as `g++-13`, the newest first. */
function searchPrograms(names: string[]): { found?: string; tried: string[] } {
  const prefixes = [...environments(), ...checkoutTools(), ...entriesOf("/usr/lib", /^llvm-/)];
  const folders = [...pathFolders(), ...prefixes.map((prefix) => join(prefix, "bin"))];
  const versioned = new RegExp(`^(${names.join("|").replaceAll("+", "\\+")})-\\d+$`);
  const tried: string[] = [];
  const found = firstOf(folders, tried, (folder) =>
    [...names.map((name) => join(folder, name)), ...entriesOf(folder, versioned)].find(isProgram),
  );
  return { found, tried };
}
