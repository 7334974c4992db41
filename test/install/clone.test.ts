import { expect, test } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { runOrThrow } from "../support/processes.js";
import { freshClone, USER_ENVIRONMENT } from "./clone.js";

const shell = (cwd: string, script: string) =>
  runOrThrow("bash", ["-ec", script], { cwd, env: USER_ENVIRONMENT });

test("one git URL installs the command, the runtime and TVM-FFI", async () => {
  const printed = await shell(
    temporaryFolder(),
    `npm init -y && npm install "git+file://${await freshClone()}"
     npx --no ffi-gen doctor && npx --no ffi-gen init && npm start`,
  );
  expect(printed).toContain("included in @ffi-gen/runtime");
  expect(printed).toContain("y = 12, 24, 36");
});

test("in a fresh clone, `npm start` alone sets up, builds a sample and calls it", async () => {
  const clone = await freshClone();
  expect(await shell(clone, "npm start")).toMatch(/axpy/i);
  expect(await shell(clone, "git status --porcelain")).toBe("");
});
