// Formats the project's C++ and CUDA, or with `--check` only fails on what is not formatted.
import { spawnSync } from "node:child_process";
import { globSync } from "tinyglobby";
import { findClangFormat, PACKAGE_ROOT } from "../generator/toolchain/index.js";
import { locateProgram } from "../generator/toolchain/places.js";

const files = globSync("**/*.{c,cc,cpp,h,cu,cuh}", {
  cwd: PACKAGE_ROOT,
  // Fixtures keep their layout, because tests name their lines and columns.
  ignore: ["**/node_modules", "**/build", "test/**/fixtures", "test/**/expected"],
});
// Versions differ in corners, so the one that set-up installs comes first.
const program = locateProgram("clang-format-19") ?? findClangFormat();
const mode = process.argv.includes("--check") ? ["--dry-run", "--Werror"] : ["-i"];
const { status } = spawnSync(program, [...mode, ...files], { cwd: PACKAGE_ROOT, stdio: "inherit" });
console.log(`${program}: ${files.length} files`);
process.exitCode = status ?? 1;
