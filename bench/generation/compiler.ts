import { findHostCompiler, findTvmFfi } from "../../generator/toolchain/index.js";
import { time } from "../measure.js";

/** The seconds that the compiler takes to parse a file. */
export function compilerParse(file: string, flags: string[]): number {
  const includes = findTvmFfi().includeDirectories.flatMap((folder) => ["-isystem", folder]);
  return time(findHostCompiler(), ["-fsyntax-only", "-std=c++17", ...flags, ...includes, file]);
}
