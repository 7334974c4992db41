// Times importing the SDK of all TVM and making one call, against bare Node plus opening TVM.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findTvmFfi, PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { getRelease, TVM, TVM_LIBRARIES } from "../../scripts/corpus/releases.js";
import { COMMAND, printRows, ratioRow, repeat, time } from "../measure.js";

const ROUNDS = 21;

// Python serves only as a way to call dlopen; its own start is not counted.
const TIME_DLOPEN = `
import ctypes, sys, time
started = time.perf_counter()
for path in sys.argv[1:]: ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
print(time.perf_counter() - started)`;

const folder = join(PACKAGE_ROOT, "build/bench/tvm");
const libraries = TVM_LIBRARIES.map((name) => join(getRelease(TVM), "lib", name));
const options = ["--no-config", "--package", "tvm", "--out", join(folder, "sdk")];
time(process.execPath, [
  COMMAND,
  "generate",
  ...libraries.flatMap((path) => ["--lib", path]),
  ...options,
]);

const [bare, program] = [join(folder, "bare.mjs"), join(folder, "program.mjs")];
writeFileSync(bare, "");
writeFileSync(
  program,
  'import { ir } from "./sdk/index.mjs";\nif (ir.IntImm("int32", 7, null).value !== 7n) process.exit(1);\n',
);

const { root } = findTvmFfi();
const env = { FFI_GEN_TVM_FFI_DIR: root };
const opened = [join(root, "lib/libtvm_ffi.so"), ...libraries];
const rounds = repeat(ROUNDS, () => ({
  node: time(process.execPath, [bare], env),
  opening: Number(execFileSync("python3", ["-c", TIME_DLOPEN, ...opened], { encoding: "utf8" })),
  whole: time(process.execPath, [program], env),
}));
printRows([
  ratioRow(
    "import and one call / (twice bare Node + opening)",
    { atMost: 1 },
    rounds.map(({ node, opening, whole }) => [whole, 2 * node + opening]),
  ),
  ratioRow(
    "opening / bare Node",
    undefined,
    rounds.map(({ node, opening }) => [opening, node]),
  ),
]);
