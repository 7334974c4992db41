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
import type { Corpus } from "./project.js";

const CASES = { cold, small, watch, scaling, memory, plain };

/** TVM's runtime and TVM-FFI, as their wheels ship them, less what needs other libraries. */
function defaultCorpus(): Corpus {
  const tvm = getRelease(TVM);
  const ignore = ["**/{contrib,nccl,cuda_ipc}/**", "**/backtrace*"];
  const files = [tvm, findTvmFfi().root].flatMap((cwd) =>
    globSync("src/{runtime,ffi}/**/*.cc", { cwd, absolute: true, ignore }),
  );
  return { files: files.sort(), flags: [`-I${join(tvm, "include")}`] };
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
const corpus =
  given.length > 0 ? { files: given.sort(), flags: words.slice(split + 1) } : defaultCorpus();

const scratch = mkdtempSync(join(tmpdir(), "ffi-gen-bench-"));
try {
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
