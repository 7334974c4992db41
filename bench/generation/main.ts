// npm run bench:generation -- [sources...] [options] [-- flags]; docs/toolchain.md has the options.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { globSync } from "tinyglobby";
import { findHostCompiler, findLibclang } from "../../generator/toolchain/index.js";
import { formatRow, TABLE_HEAD } from "../measure.js";
import { plain, scaling, small, watch } from "./cases.js";
import { cold } from "./cold.js";
import { defaultCorpus, tvmCorpus, type Corpus } from "./corpus.js";

const CASES = { cold, small, watch, scaling, plain };

const words = process.argv.slice(2);
const split = words.includes("--") ? words.indexOf("--") : words.length;
const flags = words.slice(split + 1);
const { values, positionals } = parseArgs({
  args: words.slice(0, split),
  allowPositionals: true,
  options: {
    only: { type: "string", default: Object.keys(CASES).join() },
    rounds: { type: "string", default: "3" },
    sample: { type: "string", default: "10" },
    every: { type: "string", default: "1" },
    "precompiled-header": { type: "string" },
    "tvm-sources": { type: "string" },
  },
});
const chosen = values.only.split(",").map((name) => {
  if (Object.hasOwn(CASES, name)) return CASES[name as keyof typeof CASES];
  throw new Error(`--only takes ${Object.keys(CASES).join(", ")}`);
});
const [rounds, sample, every] = [count("rounds"), count("sample"), count("every")];

function count(option: "rounds" | "sample" | "every"): number {
  if (/^[1-9]\d*$/.test(values[option])) return Number(values[option]);
  throw new Error(`--${option} takes a whole number from 1 up`);
}

function chooseCorpus(): Corpus {
  if (values["tvm-sources"]) return tvmCorpus(resolve(values["tvm-sources"]), flags);
  if (positionals.length === 0) return defaultCorpus();
  const matches = globSync(positionals, { absolute: true });
  return { files: matches.filter((file) => /\.(cc|cpp|cxx)$/.test(file)).sort(), flags };
}

const scratch = mkdtempSync(join(tmpdir(), "ffi-gen-bench-"));
try {
  const corpus = chooseCorpus();
  corpus.precompiledHeader = values["precompiled-header"] ?? corpus.precompiledHeader;
  corpus.files = corpus.files.filter((_, index) => index % every === 0);
  if (corpus.files.length === 0) throw new Error("no C++ source was found there");
  const setting = [
    `${cpus()[0]?.model}, ${cpus().length} cores`,
    `Node ${process.versions.node}`,
    `libclang ${findLibclang().version}`,
    `${findHostCompiler()} -fsyntax-only`,
    "one job",
  ];
  console.log(`${setting.join("; ")}\n\n${TABLE_HEAD}`);
  for (const measure of chosen) {
    for (const row of await measure({ corpus, scratch, rounds, sample })) {
      console.log(formatRow(row));
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
