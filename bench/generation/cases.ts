import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readSources, type ReadOptions } from "../../generator/read/index.js";
import { median, ratioRow, repeat, time, type Row } from "../measure.js";
import {
  compilerParse,
  Project,
  syntheticCorpus,
  syntheticSource,
  type Corpus,
} from "./project.js";

export interface Settings {
  corpus: Corpus;
  scratch: string;
  rounds: number;
  /** How many files the compiler is timed on in each round. */
  sample: number;
}

/** For what takes so little time that more rounds cost nothing. */
const QUICK_ROUNDS = 15;
const SMALL_REGISTRATIONS = 20;
const MIB = 1 << 20;

/** Each round times the compiler on other files, evenly spaced, and scales that to the corpus. */
export function cold({ corpus, scratch, rounds, sample }: Settings): Row[] {
  const { files } = corpus;
  const step = Math.max(1, Math.floor(files.length / sample));
  const times = repeat(rounds, (round) => {
    const offset = Math.floor(((round + 0.5) * step) / rounds);
    const sampled = files.filter((_, index) => index % step === offset);
    const sum = sampled.reduce((total, file) => total + compilerParse(file, corpus), 0);
    const project = new Project(corpus, scratch);
    const first = project.generate();
    return {
      compiler: (sum / sampled.length) * files.length,
      first,
      again: median(repeat(3, () => project.generate())),
    };
  });
  return [
    ratioRow(
      `compiler / cold, ${files.length} files (compiler timed on 1 in ${step})`,
      { atLeast: 10 },
      times.map(({ compiler, first }) => [compiler, first]),
    ),
    ratioRow(
      "cold / nothing changed",
      { atLeast: 10 },
      times.map(({ first, again }) => [first, again]),
    ),
  ];
}

export function small({ scratch }: Settings): Row[] {
  const project = new Project(syntheticCorpus(scratch, 3, SMALL_REGISTRATIONS), scratch);
  project.generate();
  const pairs = repeat(QUICK_ROUNDS, (): [number, number] => [
    project.generate(),
    time(process.execPath, ["-e", ""]),
  ]);
  return [ratioRow("3 files, nothing changed / bare Node", { atMost: 4 }, pairs)];
}

/** From saving a source whose functions have new names until the SDK has them. */
export async function watch({ scratch, rounds }: Settings): Promise<Row[]> {
  const corpus = syntheticCorpus(scratch, 1, SMALL_REGISTRATIONS);
  const [file = ""] = corpus.files;
  const project = new Project(corpus, scratch);
  const child = spawn(process.execPath, project.commandLine("--watch"), {
    env: { ...process.env, ...project.environment },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const entry = join(project.out, "index.ts");
  const untilBound = async (name: string): Promise<void> => {
    while (!existsSync(entry) || !readFileSync(entry, "utf8").includes(name)) {
      if (child.exitCode !== null) throw new Error("--watch ended");
      await setTimeout(5);
    }
  };
  const pairs: [number, number][] = [];
  try {
    await untilBound("unit0");
    for (let round = 0; round < rounds + 2; round++) {
      const compiler = compilerParse(file, corpus);
      const started = performance.now();
      writeFileSync(file, syntheticSource(`edit${round}`, SMALL_REGISTRATIONS));
      await untilBound(`edit${round}`);
      pairs.push([compiler, (performance.now() - started) / 1000]);
    }
  } finally {
    child.kill();
  }
  return [ratioRow("compiler / one source changed under --watch", { atLeast: 1 }, pairs)];
}

export function scaling({ scratch, rounds }: Settings): Row[] {
  const generate = (files: number, registrations: number) =>
    new Project(syntheticCorpus(scratch, files, registrations), scratch).generate();
  return [
    ratioRow(
      "100 files / 10 files",
      { atMost: 12 },
      repeat(rounds, () => [generate(100, 10), generate(10, 10)]),
    ),
    ratioRow(
      "3000 registrations / 300",
      { atMost: 12 },
      repeat(rounds, () => [generate(1, 3000), generate(1, 300)]),
    ),
  ];
}

export async function memory({ corpus }: Settings): Promise<Row[]> {
  const peak = async (files: string[]) =>
    (await readSources(files, readOptions(corpus))).statistics.peakWorkerMemory / MIB;
  const quarter = await peak(corpus.files.filter((_, index) => index % 4 === 0));
  const detail = `${Math.round(quarter)} MiB on a quarter of the files`;
  return [
    {
      title: "peak MiB of a worker",
      values: [await peak(corpus.files)],
      target: { atMost: 1024 },
      detail,
    },
  ];
}

/** Not a speed, but what makes the speed fair: precompiling must change nothing. */
export async function plain({ corpus }: Settings): Promise<Row[]> {
  const options = { ...readOptions(corpus), jobs: undefined };
  const fast = await readSources(corpus.files, options);
  const slow = await readSources(corpus.files, { ...options, precompile: false });
  const values = [fast.fingerprint === slow.fingerprint ? 0 : 1];
  const detail = `${fast.statistics.precompiled} files on ${fast.statistics.headersBuilt} precompiled headers`;
  return [{ title: "model differs from a plain parse", values, target: { atMost: 0 }, detail }];
}

function readOptions({ flags }: Corpus): ReadOptions {
  return { includeDirectories: [], defines: [], flags, jobs: 1, cache: false };
}
