import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { mixedWork } from "../runtime/fixtures/mixed-work.mjs";
import { fixture, liveAfterCollecting, probe, probeLibrary } from "../runtime/probe.js";

const STAGES = 20;
const CALLS_A_STAGE = 500_000;
const MIB = 2 ** 20;

async function inWorker(rounds) {
  const workerData = { library: probeLibrary, rounds };
  const worker = new Worker(fixture("worker.mjs"), { workerData, execArgv: [] });
  const [[calls]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  return calls;
}

async function stage() {
  const workers = Promise.all([inWorker(500), inWorker(500)]);
  let calls = 0;
  for (let round = 0; calls < CALLS_A_STAGE; round++) calls += await mixedWork(probe, round);
  return (await workers).reduce((sum, count) => sum + count, calls);
}

test("ten million mixed calls leave memory flat", { timeout: 3_600_000 }, async () => {
  const live = await liveAfterCollecting();
  const resident = [];
  let calls = 0;
  for (let index = 0; index < STAGES; index++) {
    calls += await stage();
    expect([await liveAfterCollecting(), probe.countersAlive()]).toEqual([live, 0]);
    resident.push(Math.round(process.memoryUsage.rss() / MIB));
  }
  console.log(`${calls} calls; resident MiB after each stage: ${resident.join(" ")}`);
  expect(calls).toBeGreaterThan(10_000_000);
  // The first stages grow the heaps. After them, 4 bytes lost by each call would show.
  const [early, late] = [resident.slice(5, 10), resident.slice(-5)].map((sizes) =>
    Math.min(...sizes),
  );
  expect(late - early).toBeLessThan(20);
});
