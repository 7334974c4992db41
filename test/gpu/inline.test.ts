import { join } from "node:path";
import { cuda } from "@ffi-gen/runtime";
import { expect, test } from "vitest";
import { runScript } from "../support/processes.js";

test.skipIf(!cuda.isAvailable())("inline CUDA sees the stream that it is called on", async () => {
  const script = join(import.meta.dirname, "fixtures/inline-streams.mjs");
  expect(await runScript(script)).toMatchObject({ status: 0, stdout: "106\n", stderr: "" });
});
