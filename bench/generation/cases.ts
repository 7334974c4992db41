import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { ratioRow, repeat, time, type Row } from "../measure.js";
import { compilerParse } from "./compiler.js";
import { syntheticCorpus, syntheticSource, type Settings } from "./corpus.js";
import { Project } from "./project.js";

/** For what takes so little time that more rounds cost nothing. */
const QUICK_ROUNDS = 15;
const SMALL_REGISTRATIONS = 20;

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
      const compiler = compilerParse(file, corpus.flags);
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

/** Not a speed, but what makes the speed fair: precompiling must change nothing. */
export async function plain({ corpus: { files, flags } }: Settings): Promise<Row[]> {
  const options = { includeDirectories: [], defines: [], flags, cache: false };
  const { statistics, ...fast } = await readSources(files, options);
  const slow = await readSources(files, { ...options, precompile: false });
  const parts = ["bindings", "diagnostics", "findings", "dependencies"] as const;
  const differing = parts.filter((part) => !isDeepStrictEqual(fast[part], slow[part]));
  const detail =
    `${statistics.precompiled} of ${files.length} files on ${statistics.headersBuilt} precompiled ` +
    `headers, ${fast.bindings.functions.length} functions ${differing.join(", ")}`;
  const title = "parts of the result that differ from a plain parse";
  return [{ title, values: [differing.length], target: { atMost: 0 }, detail: detail.trim() }];
}
