import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { run, runOrThrow } from "../support/processes.js";
import { freshClone, USER_ENVIRONMENT } from "./clone.js";

let cwd = "";
beforeAll(async () => {
  cwd = await freshClone();
});

test("the pinned wheel goes into .venv with a Python that lacks ensurepip", async () => {
  const env = {
    ...USER_ENVIRONMENT,
    PYTHONPATH: temporaryFolder({ "ensurepip.py": "raise ImportError" }),
  };
  const install = 'import("./scripts/setup/wheels.mjs").then((wheels) => wheels.installTvmFfi())';
  await runOrThrow(process.execPath, ["-e", install], { cwd, env });
  expect(existsSync(join(cwd, ".venv/bin/pip"))).toBe(false);
  const version = await runOrThrow(
    ".venv/bin/python",
    ["-c", "import tvm_ffi; print(tvm_ffi.__version__)"],
    { cwd, env },
  );
  expect(version).toBe("0.1.13.post3\n");
});

test("where set-up cannot install, it prints the one command to run", async () => {
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(cwd, "node_modules"));
  const env = { ...USER_ENVIRONMENT, PATH: temporaryFolder(), CXX: undefined };
  const { status, stderr } = await run(process.execPath, ["scripts/setup.mjs"], { cwd, env });
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^\nSet-up could not install a C\+\+ compiler\. .*\n\n {2}micromamba create .* cxx-compiler\n\n$/,
  );
});

test("a program that is too old gives way to a newer one, or counts as missing", async () => {
  const folder = temporaryFolder();
  const add = (name: string, version: string) =>
    writeFileSync(join(folder, name), `#!/bin/sh\necho "Debian clang-format version ${version}"`, {
      mode: 0o755,
    });
  const select = `const { selectProgram } = await import("./scripts/setup/versions.mjs");
    const { ask } = await import("./scripts/setup/shell.mjs");
    console.log(selectProgram("clang-format", "18.0"), ask(["clang-format"]));`;
  const outcome = () =>
    runOrThrow(process.execPath, ["--input-type=module", "-e", select], {
      cwd,
      env: { PATH: folder },
    });
  add("clang-format", "14.0.6");
  add("clang-format-9", "9.0.1");
  expect(await outcome()).toBe("false Debian clang-format version 14.0.6\n");
  add("clang-format-19", "19.1.7");
  expect(await outcome()).toBe("true Debian clang-format version 19.1.7\n");
});
