// Times generated wrappers beside their peers. `--chart FILE` also draws the result.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { Dict, getGlobalFunction, type Tensor } from "@ffi-gen/runtime";
import { median, printRows, ratioRow, repeat, type Row } from "../measure.js";
import { build } from "./build.js";
import { ALLOCATION_FREE, type Case, CASES, PAIRS } from "./cases.js";
import { chartOf } from "./chart.js";
import { loadPeers } from "./peers.js";
import { allocationOf, evaluate, samplePython, sampleRoundTrip, timerOf } from "./timers.js";

const ROUNDS = 15;

interface Sdk {
  mixed: object;
  bench: {
    nop: { async: () => Promise<void> };
    make(): Tensor;
    address_of(object: unknown): bigint;
    Counter: new (count: number) => object;
  };
}

const { values: options } = parseArgs({ options: { chart: { type: "string" } } });
const built = build();
const { bench, mixed } = createRequire(import.meta.url)(built.sdk) as Sdk;
const tensors = repeat(3, () => bench.make());
const [a, b, c] = tensors;
const [x, y, z] = repeat(3, () => new Float32Array(256));
const dictOf = (size: number): Dict => Dict.from(new Map(repeat(size, (key) => [`${key}`, key])));
const scope = {
  bench,
  mixed,
  yes: true,
  a,
  b,
  c,
  x,
  y,
  z,
  smallDict: dictOf(1),
  largeDict: dictOf(20_000),
  counter: new bench.Counter(1),
  integers: repeat(100, Number),
  increment: (value: number) => value + 1,
};
const addressOf = (name: string): bigint => bench.address_of(getGlobalFunction(`bench.${name}`));
const { empty, nopAsync, peers } = loadPeers(built, {
  functions: { nop: addressOf("nop"), add: addressOf("add"), tensors: addressOf("tensors") },
  tensors: tensors.map((tensor) => bench.address_of(tensor)),
});

/** An empty Node-API call for each call that the case makes, plus those calls made from C. */
function floorOf({ calls = [] }: Case, emptyCall: number, count: number): number {
  const list = calls.map(({ name, args }) => `[${name}, ${args}]`);
  const seconds = evaluate(`bench.time_from_c([${list.join()}], ${count})`, scope) as number;
  return calls.length * emptyCall + seconds / count;
}

const emptyTimer = timerOf("empty()", { empty });
const timed = CASES.map((benchmark) => ({
  ...benchmark,
  timer: timerOf(benchmark.statement, scope),
  rivals:
    benchmark.calls?.length === 1 && benchmark.aboveFloor
      ? [...peers].map(([name, its]) => ({ name, timer: timerOf(benchmark.statement, its) }))
      : [],
  samples: [] as { ours: number; python: number; floor: number; rivals: number[] }[],
}));

// Warming up one case can make V8 compile another again, so a first round is not counted.
for (let round = -1; round < ROUNDS; round++) {
  const python = samplePython(
    built,
    timed.map(({ statement, python, timer, speedUp }) => [
      python ?? statement,
      Math.ceil(timer.count / speedUp),
    ]),
  );
  for (const [index, benchmark] of timed.entries()) {
    const perCall = (seconds: number): number => seconds / (benchmark.calls?.length ?? 1);
    const sample = {
      ours: perCall(benchmark.timer.sample()),
      python: perCall(python[index] ?? NaN),
      floor: perCall(floorOf(benchmark, emptyTimer.sample(), benchmark.timer.count)),
      rivals: benchmark.rivals.map(({ timer }) => timer.sample()),
    };
    if (round >= 0) benchmark.samples.push(sample);
  }
}

const rows = timed.flatMap(({ title, speedUp, calls, aboveFloor, rivals, samples }): Row[] => [
  ratioRow(
    `${title}: Python / ffi-gen`,
    { atLeast: speedUp },
    samples.map(({ python, ours }) => [python, ours]),
  ),
  ...(calls
    ? [
        ratioRow(
          `${title}: ffi-gen / floor`,
          aboveFloor ? { atMost: aboveFloor } : undefined,
          samples.map(({ ours, floor }) => [ours, floor]),
        ),
        ratioRow(
          `${title}: Python / floor`,
          undefined,
          samples.map(({ python, floor }) => [python, floor]),
        ),
      ]
    : []),
  ...rivals.map(({ name }, index) =>
    ratioRow(
      `${title}: ${name} / ffi-gen`,
      undefined,
      samples.map(({ rivals: times, ours }) => [times[index] ?? NaN, ours]),
    ),
  ),
]);
for (const { title, statements, atMost } of PAIRS) {
  const [first, second] = [timerOf(statements[0], scope), timerOf(statements[1], scope)];
  rows.push(
    ratioRow(
      title,
      { atMost },
      repeat(ROUNDS, () => [first.sample(), second.sample()]),
    ),
  );
}
const roundTrips: [number, number][] = [];
for (let round = -1; round < ROUNDS; round++) {
  const [ours, plain] = [await sampleRoundTrip(bench.nop.async), await sampleRoundTrip(nopAsync)];
  if (round >= 0) roundTrips.push([ours, plain]);
}
rows.push(ratioRow("an .async round trip: ffi-gen / napi_async_work", { atMost: 1 }, roundTrips));
const allocating = timerOf(ALLOCATION_FREE, scope);
rows.push({
  title: "JS heap bytes a call of scalars and tensors",
  values: repeat(5, () => Math.round(allocationOf(allocating))),
  target: { atMost: 0 },
  detail: "",
});

console.log(`${cpus()[0]?.model ?? "Unknown CPU"}, Node ${process.version}, ${ROUNDS} rounds`);
if (!peers.has("node:ffi")) console.log("This Node has no node:ffi, so that peer was not run.");
printRows(rows);
if (options.chart) {
  const bars = timed.map(({ title, samples }) => ({
    title,
    ours: median(samples.map(({ ours }) => ours)),
    python: median(samples.map(({ python }) => python)),
  }));
  writeFileSync(options.chart, chartOf(bars));
}
