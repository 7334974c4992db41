// Times calls, launches and copies on a real GPU. Each ratio is of two times taken in turn.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { cpus } from "node:os";
import { join } from "node:path";
import { cuda, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { buildPlainAddon } from "../calls/build.js";
import { evaluate, timerOf } from "../calls/timers.js";
import { COMMAND, median, printRows, ratioRow, repeat, type Row } from "../measure.js";
import { startTorchPeer, type TorchPeer } from "../torch-peer.js";

const ROUNDS = 15;

interface Bench {
  launch: object;
  address_of(object: unknown): bigint;
  last_stream(): bigint;
  time_launches(a: Tensor, b: Tensor, sum: Tensor, count: number): number;
  time_cuda_memcpy(target: Tensor, source: Tensor): number;
}

interface PlainAddon {
  prepare(...addresses: bigint[]): void;
  callPrepared(): void;
}

const [gpu] = cuda.devices();
if (!gpu) {
  console.error("This benchmark needs a CUDA GPU, and found none.");
  process.exit(1);
}

const library = join(PACKAGE_ROOT, "build/bench-gpu/libkernels.so");
const sdk = join(PACKAGE_ROOT, "build/bench-gpu/sdk");
const build = ["build", join(PACKAGE_ROOT, "bench/gpu/kernels.cu"), "--package", "bench"];
execFileSync(process.execPath, [COMMAND, ...build, "--lib", library, "--out", sdk]);
const require = createRequire(import.meta.url);
const { bench } = require(sdk) as { bench: Bench };

const vector = (): Tensor => Tensor.zeros([32], "float32", "cuda");
const scope = { bench, Tensor, a: vector(), b: vector(), c: vector() };
const stream = new Stream();

function secondsFor(body: () => void): number {
  const started = performance.now();
  body();
  return (performance.now() - started) / 1000;
}

/** Bursts too short to fill the stream's queue, which would make every side wait for the GPU. */
function launchRows(): Row[] {
  const [BURST, BURSTS] = [200, 100];
  const { a, b, c } = scope;
  const { prepare, callPrepared } = require(buildPlainAddon()) as PlainAddon;
  prepare(...[bench.launch, a, b, c].map((each) => bench.address_of(each)), stream.handle);
  const loopOf = (statement: string): (() => number) => {
    const loop = `() => { for (let i = 0; i < ${BURST}; i++) ${statement}; }`;
    const launchAll = evaluate(loop, { ...scope, callPrepared }) as () => void;
    return () => secondsFor(launchAll);
  };
  const sides = [
    loopOf("bench.launch(a, b, c)"),
    loopOf("callPrepared()"),
    () => bench.time_launches(a, b, c, BURST),
  ];
  const perLaunch = (burst: () => number): number => {
    stream.synchronizeSync();
    return burst() / BURST;
  };
  const round = (): number[] => {
    const bursts = repeat(BURSTS, () => sides.map(perLaunch));
    return sides.map((_, side) => median(bursts.map((times) => times[side] ?? NaN)));
  };
  repeat(2, round);
  const rounds = repeat(ROUNDS, round) as [ours: number, floor: number, native: number][];
  return [
    ratioRow(
      "a three-tensor launch: ffi-gen / C++",
      { atMost: 1.05 },
      rounds.map(([ours, , native]) => [ours, native]),
    ),
    ratioRow(
      "a three-tensor launch: floor / C++",
      undefined,
      rounds.map(([, floor, native]) => [floor, native]),
    ),
    ratioRow(
      "a three-tensor launch: ffi-gen / floor",
      undefined,
      rounds.map(([ours, floor]) => [ours, floor]),
    ),
  ];
}

async function callRows(python: TorchPeer): Promise<Row[]> {
  const cases = [
    ["three GPU tensors", 3, "bench.tensors(a, b, c)", "bench.tensors(a, b, c)"],
    ["the same in a tuple", 1, "bench.nested([a, b, c])", "bench.nested((a, b, c))"],
    [
      "allocate, launch and dispose",
      1.5,
      'const sum = Tensor.empty([32], "float32", "cuda"); bench.launch(a, b, sum); sum.dispose()',
      'bench.launch(a, b, torch.empty(32, device="cuda"))',
    ],
  ] as const;
  const rows: Row[] = [];
  for (const [title, atLeast, statement, inPython] of cases) {
    const timer = timerOf(statement, scope);
    const pairs: [number, number][] = [];
    while (pairs.length < ROUNDS) pairs.push([Number(await python.ask(inPython)), timer.sample()]);
    assert.equal(bench.last_stream(), stream.handle);
    rows.push(ratioRow(`${title}: Python with torch / ffi-gen`, { atLeast }, pairs));
  }
  return rows;
}

function copyRows(): Row[] {
  using pinned = Tensor.zeros([256 * 2 ** 20], "uint8", "cuda_host");
  using onDevice = Tensor.zeros(pinned.shape, "uint8", "cuda");
  const row = (direction: string, target: Tensor, source: Tensor): Row => {
    const round = (): [number, number] => [
      bench.time_cuda_memcpy(target, source),
      secondsFor(() => target.copyFrom(source)),
    ];
    round();
    const title = `256 MiB ${direction} pinned memory: cudaMemcpy / ffi-gen`;
    return ratioRow(title, { atLeast: 0.95 }, repeat(ROUNDS, round));
  };
  return [row("from", onDevice, pinned), row("to", pinned, onDevice)];
}

const rows = withStream(stream, copyRows);
const python = await startTorchPeer("bench/gpu/peer.py", [library]);
if (python) rows.push(...(await withStream(stream, () => callRows(python).finally(python.close))));
// Last, since the floor leaves its stream set, which would hide a stream that did not arrive.
rows.unshift(...withStream(stream, launchRows));

const machine = [gpu.name, cpus()[0]?.model, `Node ${process.version}`, python?.version];
console.log(`${machine.filter(Boolean).join(", ")}, ${ROUNDS} rounds`);
if (!python) console.log("No Python here has torch, so that peer was not run.");
printRows(rows);
