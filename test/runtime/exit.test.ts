import { expect, test } from "vitest";
import { runScript } from "../support/processes.js";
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
