import { median, ratioRow, repeat, seconds, sum, type Row } from "../measure.js";
import { compilerParse } from "./compiler.js";
import { sampleOf, type Settings } from "./corpus.js";
import { Project, type LoggedRun, type Parse } from "./project.js";

export function cold(settings: Settings): Row[] {
  const { corpus, scratch } = settings;
  const { precompiledHeader } = corpus;
  // Each round times the compiler on other files, before and after ffi-gen, and scales that to all.
  const rounds = repeat(settings.rounds, (round) => {
    const sample = sampleOf(settings, round);
    const compileHalf = (half: number): number[] =>
      sample
        .filter((_, index) => index % 2 === half)
        .map((file) => compilerParse(file, corpus.flags));
    const project = new Project(corpus, scratch);
    const before = compileHalf(0);
    const first = project.generateLogged();
    const named =
      precompiledHeader &&
      new Project(corpus, scratch).generate("--precompiled-header", precompiledHeader);
    const compiler = (sum([...before, ...compileHalf(1)]) / sample.length) * corpus.files.length;
    return { compiler, first, named, again: median(repeat(3, () => project.generate())) };
  });
  const runs = rounds.map(({ first }) => first);
  const size = `${corpus.files.length} files (compiler timed on ${sampleOf(settings, 0).length})`;
  const withHeader = rounds.flatMap(({ compiler, named }): [number, number][] =>
    named ? [[compiler, named]] : [],
  );
  return [
    ratioRow(
      `compiler / cold, ${size}`,
      { atLeast: 5 },
      rounds.map(({ compiler, first }) => [compiler, first.seconds]),
    ),
    ...(precompiledHeader
      ? [ratioRow("compiler / cold, with a named header", { atLeast: 15 }, withHeader)]
      : []),
    ratioRow(
      "cold / nothing changed",
      { atLeast: 10 },
      rounds.map(({ first, again }) => [first.seconds, again]),
    ),
    memoryRow(runs),
    ...profileRows(runs),
  ];
}

function memoryRow(runs: LoggedRun[]): Row {
  const peakOf = (parses: Parse[]): number => Math.max(...parses.map(({ peakMib }) => peakMib));
  const early = runs.map(({ parses }) => peakOf(parses.slice(0, Math.ceil(parses.length / 4))));
  return {
    title: "peak MiB of a worker",
    values: runs.map(({ parses }) => peakOf(parses)),
    target: { atMost: 1024 },
    detail: `${median(early)} MiB in the first quarter of the parses`,
  };
}

function profileRows(runs: LoggedRun[]): Row[] {
  const inWorker =
    (secondsOf: (parse: Parse) => number) =>
    ({ parses }: LoggedRun) =>
      sum(parses.map(secondsOf));
  const parts: Record<string, (run: LoggedRun) => number> = {
    "clang on the sources": inWorker(({ isHeader, inClang }) => (isHeader ? 0 : inClang)),
    "precompiling shared includes": inWorker(({ isHeader, total }) => (isHeader ? total : 0)),
    extraction: inWorker(({ isHeader, total, inClang }) => (isHeader ? 0 : total - inClang)),
    "starting, preprocessing, emitting and type-checking": (run) =>
      run.seconds - inWorker(({ total }) => total)(run),
  };
  return Object.entries(parts).map(([title, secondsOf]) => ({
    title: `% of cold: ${title}`,
    values: runs.map((run) => (100 * secondsOf(run)) / run.seconds),
    target: undefined,
    detail: seconds(runs.map(secondsOf)),
  }));
}
