import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { type Built, SOURCES } from "./build.js";
import type { Scope } from "./peers.js";

const SAMPLE_SECONDS = 0.04;
const WARM_UP_SECONDS = 0.4;
/** Enough for V8 to optimise every function that the statement calls. */
const WARM_UP_RUNS = 200_000;

export function evaluate(expression: string, scope: Scope): unknown {
  const make = new Function(
    "scope",
    `const { ${Object.keys(scope).join(", ")} } = scope; return ${expression};`,
  );
  return (make as (scope: Scope) => unknown)(scope);
}

export interface Timer {
  /** How many runs make one sample. */
  count: number;
  /** The seconds that one run takes. */
  sample(): number;
}

/** Compiles and warms up a loop around the statement. */
export function timerOf(statement: string, scope: Scope): Timer {
  const loop = evaluate(
    `(count) => { for (let i = 0; i < count; i++) { ${statement}; } }`,
    scope,
  ) as (count: number) => void;
  const timeOf = (count: number): number => {
    const started = performance.now();
    loop(count);
    return (performance.now() - started) / 1000 / count;
  };
  let each = Infinity;
  for (let runs = 0, spent = 0; runs < WARM_UP_RUNS || spent < WARM_UP_SECONDS; runs += 200) {
    const latest = timeOf(200);
    spent += 200 * latest;
    each = Math.min(each, latest);
  }
  const count = Math.ceil(SAMPLE_SECONDS / each);
  return { count, sample: () => timeOf(count) };
}

/** The seconds from making an asynchronous call until its result is back. */
export async function sampleRoundTrip(call: () => Promise<unknown>): Promise<number> {
  const count = 2000;
  const started = performance.now();
  for (let done = 0; done < count; done++) await call();
  return (performance.now() - started) / 1000 / count;
}

const WITH_NUMPY = join(PACKAGE_ROOT, ".tools/formats");

/** The seconds that each statement takes in the official Python binding. */
export function samplePython(
  { library, tvmFfi }: Built,
  runs: [statement: string, count: number][],
): number[] {
  const own = join(PACKAGE_ROOT, ".venv/bin/python");
  const output = execFileSync(
    existsSync(own) ? own : "python3",
    [join(SOURCES, "peer.py"), library],
    {
      input: JSON.stringify(runs),
      env: { ...process.env, PYTHONPATH: [dirname(tvmFfi), WITH_NUMPY].join(delimiter) },
      encoding: "utf8",
    },
  );
  return JSON.parse(output) as number[];
}

/** The bytes that one run takes from the JS heap, with what the collector freed meanwhile. */
export function allocationOf(timer: Timer): number {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  timer.sample();
  const grown = getHeapStatistics().used_heap_size - before;
  const freed = profiler
    .stop()
    .statistics.map(
      ({ beforeGC, afterGC }) =>
        beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize,
    );
  return freed.reduce((sum, bytes) => sum + bytes, grown) / timer.count;
}
