import { spawnSync } from "node:child_process";
import { findHostCompiler, findTvmFfi } from "../../generator/toolchain/index.js";
import { time } from "../measure.js";

/** The seconds that the compiler takes to parse a file. */
export function compilerParse(file: string, flags: string[]): number {
  return time(findHostCompiler(), ["-fsyntax-only", ...compilerArguments(file, flags)]);
}

/** Whether all the headers of a file are there. */
export function preprocesses(file: string, flags: string[]): boolean {
  const args = ["-M", ...compilerArguments(file, flags)];
  return spawnSync(findHostCompiler(), args, { stdio: "ignore" }).status === 0;
}

function compilerArguments(file: string, flags: string[]): string[] {
  const includes = findTvmFfi().includeDirectories.flatMap((folder) => ["-isystem", folder]);
  return ["-std=c++17", ...flags, ...includes, file];
}
