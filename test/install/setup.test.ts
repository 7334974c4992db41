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

test.each(["setup.mjs", "build.mjs"])("%s names the Node that it needs", async (script) => {
  const preload = `Object.defineProperty(process.versions, "node", { value: "22.11.0" })`;
  const args = ["--import", `data:text/javascript,${preload}`, `scripts/${script}`];
  const { status, stderr } = await run(process.execPath, args, { cwd: PROJECT_ROOT });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^Building.* this is 22.11.0.*\n$/)]);
});

test("a Python that is too old for the tests' wheels counts as missing", async () => {
  const find = `import("./scripts/setup/wheels.mjs").then((wheels) => console.log(wheels.findPython()))`;
  const outcome = (version: string) => {
    const PATH = temporaryFolder();
    writeFileSync(join(PATH, "python3"), `#!/bin/sh\necho Python ${version}`, { mode: 0o755 });
    return runOrThrow(process.execPath, ["-e", find], { cwd, env: { PATH } });
  };
  expect([await outcome("3.9.2"), await outcome("3.10.0")]).toEqual(["undefined\n", "python3\n"]);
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
