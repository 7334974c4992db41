// npm run bench:generation -- [sources...] [--only cold,watch] [--rounds N] [--sample N] [-- flags]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { globSync } from "tinyglobby";
import { findHostCompiler, findLibclang, findTvmFfi } from "../../generator/toolchain/index.js";
import { getRelease, TVM } from "../../scripts/corpus/releases.js";
import { cold, memory, plain, scaling, small, watch } from "./cases.js";
import { formatRow, TABLE_HEAD } from "../measure.js";
import { preprocesses, syntheticCorpus, type Corpus } from "./project.js";

const CASES = { cold, small, watch, scaling, memory, plain };

const LEAST_FILES = 40;

/**
 * TVM-FFI's sources, and those of TVM's runtime whose headers are all in its wheel. They are a few
 * short of the number that the target is stated for, so generated sources make up the rest.
 */
function defaultCorpus(scratch: string): Corpus {
  const [tvm, tvmFfi] = [getRelease(TVM), findTvmFfi().root];
  const flags = [`-I${join(tvm, "include")}`];
  const ignore = ["**/{contrib,nccl,cuda_ipc}/**", "**/backtrace*"];
  const real = [tvm, tvmFfi]
    .flatMap((cwd) => globSync("src/{runtime,ffi}/**/*.cc", { cwd, absolute: true, ignore }))
    .filter((file) => preprocesses(file, flags));
  const generated = syntheticCorpus(scratch, Math.max(LEAST_FILES - real.length, 0), 10).files;
  console.log(`${real.length} sources from the wheels and ${generated.length} generated ones`);
  return { files: [...real.sort(), ...generated], flags };
}

const words = process.argv.slice(2);
const split = words.includes("--") ? words.indexOf("--") : words.length;
const { values, positionals } = parseArgs({
  args: words.slice(0, split),
  allowPositionals: true,
  options: {
    only: { type: "string", default: Object.keys(CASES).join() },
    rounds: { type: "string", default: "3" },
    sample: { type: "string", default: "10" },
  },
});
const chosen = values.only.split(",").map((name) => {
  if (name in CASES) return CASES[name as keyof typeof CASES];
  throw new Error(`--only takes ${Object.keys(CASES).join(", ")}`);
});
const given = globSync(positionals, { absolute: true }).filter((file) =>
  /\.(cc|cpp|cxx)$/.test(file),
);
if (positionals.length > 0 && given.length === 0)
  throw new Error("those names match no C++ source");

const scratch = mkdtempSync(join(tmpdir(), "ffi-gen-bench-"));
try {
  const corpus =
    given.length > 0
      ? { files: given.sort(), flags: words.slice(split + 1) }
      : defaultCorpus(scratch);
  console.log(
    `${cpus()[0]?.model}, ${cpus().length} cores; Node ${process.versions.node}; libclang ${findLibclang().version}; ${findHostCompiler()} -fsyntax-only; one job\n`,
  );
  console.log(TABLE_HEAD);
  const settings = {
    corpus,
    scratch,
    rounds: Number(values.rounds),
    sample: Number(values.sample),
  };
  for (const measure of chosen) {
    for (const row of await measure(settings)) console.log(formatRow(row));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
