// Gets what a fresh clone lacks, builds it, and then runs a command with all that in reach:
//   node scripts/setup.mjs [--build | --tests] [command...]
// `--build` stops at what building needs, and `--tests` adds what only tests and checks need.
// It must run before `npm install`, so it is plain JavaScript and imports no package.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureNpmPackages } from "./setup/npm.mjs";
import { explainFailure, ROOT } from "./setup/shell.mjs";
import { ensurePrograms, extendPath } from "./setup/system.mjs";
import { exitOnOldNode, isAtLeast, selectProgram } from "./setup/versions.mjs";
import { installCuda, installTestWheels, installTvmFfi, isPinnedTvmFfi } from "./setup/wheels.mjs";

/** The first is the one that the project is developed with. */
const LLVM_VERSIONS = [19, 20, 21, 22, 18];

const args = process.argv.slice(2);
const level = ["--build", "--tests"].includes(args[0] ?? "") ? args.shift() : undefined;

/** @param {string[]} command */
function runOrExit([program = "", ...rest]) {
  const { status, error } = spawnSync(program, rest, { cwd: ROOT, stdio: "inherit" });
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * @param {string} name
 * @param {string} oldest
 * @param {string} [debian]
 */
function program(name, oldest, debian = name) {
  return {
    name: `${name} ${oldest} or newer`,
    isPresent: () => selectProgram(name, oldest),
    debian: [[debian]],
    conda: [name],
  };
}

const COMPILER = {
  name: "a C++ compiler",
  isPresent: () => Boolean(process.env["CXX"]) || selectProgram("c++", "9.0", ["g++", "clang++"]),
  debian: [["g++"]],
  conda: ["cxx-compiler"],
};

const CLANG_FORMAT = {
  // Older releases reject keys in the tests' styles, and lay out our own C++ differently.
  ...program("clang-format", "18.0"),
  debian: LLVM_VERSIONS.map((n) => [`clang-format-${n}`]),
  conda: ["clang-format=19"],
};

const FOR_TESTS = [
  program("cmake", "3.20"),
  program("make", "4.0"),
  program("ninja", "1.10", "ninja-build"),
];

async function ensureToolchain() {
  /** @type {typeof import("../generator/toolchain/index.js")} */
  const { reportToolchain } = await import(
    pathToFileURL(join(ROOT, "dist/toolchain/index.js")).href
  );
  const tests = level === "--tests";
  const libclang = {
    name: "libclang",
    // A wrong FFI_GEN_LIBCLANG is for the command to report: installing would not fix it.
    isPresent: () => Boolean(process.env["FFI_GEN_LIBCLANG"] || reportToolchain().libclang.found),
    debian: LLVM_VERSIONS.map((n) => [`libclang1-${n}`, `libclang-common-${n}-dev`]),
    conda: ["libclang=19", "clang-19"],
  };
  ensurePrograms([libclang, CLANG_FORMAT, ...(tests ? FOR_TESTS : [])]);

  const { tvmFfi, cuda, nvcc } = reportToolchain();
  // Tests count what the pinned release registers, so they use another only on request. The copy
  // that the runtime's package carries lacks the Python binding, which benchmarks compare with.
  const root = tvmFfi.found?.root;
  const fits = root && (tests ? isPinnedTvmFfi(root) : !root.startsWith(join(ROOT, "runtime")));
  process.env["FFI_GEN_TVM_FFI_DIR"] ||= fits ? root : installTvmFfi();
  if (tests && !(cuda.found && nvcc.found && isAtLeast(nvcc.found, "12.0"))) {
    process.env["CUDA_HOME"] = installCuda();
    delete process.env["CUDACXX"];
  }
  if (tests) installTestWheels();
}

exitOnOldNode();
await explainFailure(async () => {
  extendPath();
  process.env["PATH"] = join(ROOT, "node_modules", ".bin") + delimiter + process.env["PATH"];
  ensureNpmPackages();
  ensurePrograms([COMPILER]);
  runOrExit([
    process.execPath,
    "scripts/build.mjs",
    ...(level === "--build" ? ["--declarations"] : []),
  ]);
  if (level !== "--build") await ensureToolchain();
  if (args.length > 0) runOrExit(args);
});
