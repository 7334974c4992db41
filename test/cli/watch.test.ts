import { spawn } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { readFiles, writeFiles } from "../support/folders.js";
import { childEnvironment, COMMAND } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

test("--watch follows headers, sources and the config, and outlives an error", async () => {
  const config = (more: object) => ({
    "ffi-gen.config.json": JSON.stringify({
      sources: "src",
      out: "sdk",
      defines: ["FACTOR=2"],
      ...more,
    }),
  });
  const cwd = smallProject(config({}));
  const child = spawn(process.execPath, [COMMAND, "generate", "--watch", "--json"], {
    cwd,
    env: childEnvironment(),
  });
  onTestFinished(() => void child.kill());
  const runs = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  /** One save may set off several runs. */
  const until = async (done: (run: { ok: boolean }) => boolean) => {
    while (!done(JSON.parse((await runs.next()).value)));
  };
  const api = () => readFiles(join(cwd, "sdk"))["api.ts"]!;
  const untilApi = (text: string, present = true) =>
    until(({ ok }) => ok && api().includes(text) === present);

  await untilApi(NARROW);
  writeFiles(cwd, { "src/count.h": '#include "later.h"\n' });
  await until(({ ok }) => !ok);
  expect(api()).toContain(NARROW);
  // Saved as editors do, by a rename.
  writeFiles(cwd, { draft: WIDER_COUNT["src/count.h"] });
  renameSync(join(cwd, "draft"), join(cwd, "src/later.h"));
  await untilApi(WIDE);
  writeFiles(cwd, {
    "src/new/more.cc":
      'extern "C" int __tvm_ffi_extra(void*, const void*, int, void*) { return 0; }',
  });
  await untilApi("extra");
  writeFiles(cwd, config({ renames: { twice: "double_it" } }));
  await untilApi("double_it");
  rmSync(join(cwd, "src/new"), { recursive: true });
  await untilApi("extra", false);
});
