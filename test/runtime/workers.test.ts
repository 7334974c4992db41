import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { mixedWork } from "./fixtures/mixed-work.mjs";
import { fixture, probe, probeLibrary } from "./probe.js";

const start = (options) =>
  new Worker(fixture("worker.mjs"), {
    workerData: { library: probeLibrary, ...options },
    execArgv: [],
  });

test("many workers load and use the runtime at once, and give back what they held", async () => {
  const workers = Array.from({ length: 6 }, () => start({ rounds: 20 }));
  const exits = workers.map((worker) => once(worker, "exit"));
  expect(await Promise.all(workers.map((worker) => once(worker, "message")))).toEqual(
    Array(6).fill([2240]),
  );
  await Promise.all(exits);
  expect(probe.countersAlive()).toBe(0);
});

test("ending a worker in the middle of its calls harms nobody", async () => {
  const [victim, other] = [start({ hangs: true }), start({ rounds: 50 })];
  const finished = once(other, "message");
  await once(victim, "message");
  await victim.terminate();
  const [tensor, callback] = probe.exchange(null);
  expect(probe.sum(tensor)).toBe(200_000);
  expect(callback).toThrow("thread of this callback has ended");
  expect([await mixedWork(probe, 1), await finished]).toEqual([112, [5600]]);
});
