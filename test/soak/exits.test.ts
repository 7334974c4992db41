import { expect, test } from "vitest";
import { runScript } from "../support/processes.js";
import { EXIT_CASES } from "../runtime/exit-cases.js";
import { fixture, probeLibrary } from "../runtime/probe.js";

const REPEATS = Math.ceil(1000 / EXIT_CASES.length);

test.each(EXIT_CASES)(`$state, $way: ${REPEATS} clean exits`, async ({ state, way, status }) => {
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const result = await runScript(fixture("exit-in-state.mjs"), [probeLibrary, state, way]);
    expect(result, result.stderr).toMatchObject({ status, signal: null });
  }
});
