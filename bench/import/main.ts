// Times importing the SDK of all TVM and making one call, against bare Node plus opening TVM.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findTvmFfi, PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { TVM, TVM_LIBRARIES, useTvm } from "../../scripts/corpus/releases.js";
import { COMMAND, printRows, ratioRow, repeat, time } from "../measure.js";

const ROUNDS = 41;

const folder = join(PACKAGE_ROOT, "build/bench/tvm");
const tvm = useTvm(TVM.version);
const libraries = TVM_LIBRARIES.map((name) => join(tvm, "lib", name));
const options = ["--no-config", "--package", "tvm", "--out", join(folder, "sdk")];
time(process.execPath, [
  COMMAND,
  "generate",
  ...libraries.flatMap((path) => ["--lib", path]),
  ...options,
]);

const [bare, program] = [join(folder, "bare.mjs"), join(folder, "program.mjs")];
const opener = join(folder, "opener.cjs");
writeFileSync(bare, "");
// koffi serves only as a way to call dlopen. A run that opens nothing takes its own cost out.
writeFileSync(
  opener,
  'const { load } = require("koffi");\nfor (const path of process.argv.slice(2)) load(path, { global: true });\n',
);
writeFileSync(
  program,
  'import { ir } from "./sdk/index.mjs";\nif (ir.IntImm("int32", 7, null).value !== 7n) process.exit(1);\n',
);

const { root } = findTvmFfi();
const env = { FFI_GEN_TVM_FFI_DIR: root };
const opened = [join(root, "lib/libtvm_ffi.so"), ...libraries];
const rounds = repeat(ROUNDS, () => ({
  node: time(process.execPath, [bare], env),
  opening: time(process.execPath, [opener, ...opened]) - time(process.execPath, [opener]),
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
