import { existsSync, symlinkSync } from "node:fs";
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
