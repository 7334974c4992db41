import { spawn } from "node:child_process";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { readFiles, temporaryProject, writeFiles } from "../support/folders.js";
import { childEnvironment, COMMAND } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

/** Returns a function that waits for a run, since one save may set off several. */
function watch(cwd: string, ...args: string[]) {
  const child = spawn(process.execPath, [COMMAND, ...args, "--watch", "--json"], {
    cwd,
    env: childEnvironment(),
  });
  onTestFinished(() => void child.kill());
  const runs = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (done: (run: { ok: boolean }) => boolean) => {
    while (!done(JSON.parse((await runs.next()).value)));
  };
}

test("build --watch compiles again, from a first error on", async () => {
  const cwd = temporaryProject({ "k.c": '#include "e.h"\nconst char* text = TEXT;\n', "e.h": "" });
  const until = watch(cwd, "build", "k.c", "--out", "sdk");
  await until(({ ok }) => !ok);
  for (const text of ["first edition", "second edition"]) {
    writeFiles(cwd, { "e.h": `#define TEXT "${text}"\n` });
    await until(({ ok }) => ok && readFileSync(join(cwd, "build/libk.so")).includes(text));
  }
});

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
  const until = watch(cwd, "generate");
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
