import { expect, test } from "vitest";
import { run, runScript } from "../support/processes.js";
import { EXIT_CASES } from "./exit-cases.js";
import { fixture, probeLibrary } from "./probe.js";

test.each(EXIT_CASES)(
  "$state, $way: a clean exit",
  { timeout: 60_000 },
  async ({ state, way, status }) => {
    const result = await runScript(fixture("exit-in-state.mjs"), [probeLibrary, state, way]);
    expect(result).toMatchObject({
      status,
      signal: null,
      stderr: status === 1 ? expect.stringContaining("left uncaught") : "",
    });
  },
);

test("a main thread that never loads the runtime exits cleanly after a library kept its memory", async () => {
  const workerData = `{ library: ${JSON.stringify(probeLibrary)}, keeps: new Float32Array(new SharedArrayBuffer(64)), rounds: 0 }`;
  const program = `new worker_threads.Worker(${JSON.stringify(fixture("worker.mjs"))}, { workerData: ${workerData}, execArgv: [] })`;
  const result = await run(process.execPath, ["-e", program]);
  expect(result).toMatchObject({ status: 0, signal: null, stderr: "" });
});
