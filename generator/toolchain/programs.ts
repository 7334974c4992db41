import { join } from "node:path";
import {
  checkoutTools,
  entriesOf,
  environments,
  firstOf,
  isProgram,
  locateProgram,
  outputOf,
  pathFolders,
  required,
  type Search,
} from "./places.js";
import { isLauncher, splitWords } from "./words.js";

/** Older releases reject keys that today's styles have, such as `LineEnding`. */
const OLDEST_CLANG_FORMAT = 16;

export function findHostCompiler(): string {
  return required(searchHostCompiler());
}

/** An old release still formats by the styles that it knows, so it serves if there is no other. */
export function findClangFormat(): string {
  const search = searchClangFormat();
  return search.found ?? searchPrograms(["clang-format"]).found ?? required(search);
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
    remedy:
      `Install version ${OLDEST_CLANG_FORMAT} or newer on PATH ` +
      "(`pip install clang-format`, `apt install clang-format-19`).",
    ...searchPrograms(["clang-format"], (program) => {
      const version = /version (\d+)/.exec(outputOf(program, ["--version"]) ?? "")?.[1];
      if (version === undefined) return "it does not run";
      return Number(version) < OLDEST_CLANG_FORMAT ? `version ${version} is too old` : undefined;
    }),
  };
}

/** In each folder a plain name comes before versioned ones such as `g++-13`, the newest first. */
function searchPrograms(
  names: string[],
  whyNot?: (program: string) => string | undefined,
): { found?: string; tried: string[] } {
  const prefixes = [...environments(), ...checkoutTools(), ...entriesOf("/usr/lib", /^llvm-/)];
  const folders = [...pathFolders(), ...prefixes.map((prefix) => join(prefix, "bin"))];
  const versioned = new RegExp(`^(${names.join("|").replaceAll("+", "\\+")})-\\d+$`);
  const tried: string[] = [];
  const isUsable = (program: string): boolean => {
    if (!isProgram(program)) return false;
    const reason = whyNot?.(program);
    if (reason) tried.push(`${program} (${reason})`);
    return !reason;
  };
  const found = firstOf(
    folders,
    tried,
    (folder) =>
      names.map((name) => join(folder, name)).find(isUsable) ??
      entriesOf(folder, versioned).find(isUsable),
  );
  return { found, tried };
}
