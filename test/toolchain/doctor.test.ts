import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { ffiGen } from "../support/processes.js";

test("without CUDA or a GPU, a healthy machine shows no failure", async () => {
  const cwd = temporaryFolder();
  const { status, stdout } = await ffiGen(["doctor"], { cwd, env: { CUDA_HOME: cwd } });
  expect(status).toBe(0);
  expect(stdout).not.toMatch(/missing|broken/);
  expect(stdout).toMatch(/is ready.*Optional.*nvcc, for /s);
});

test("tools that are found but do not work are errors", async () => {
  const cwd = temporaryFolder({
    "include/cuda_runtime.h": "#error too new\n",
    "include/cuda.h": "#error too new\n",
    "include/crt/host_config.h": "",
    "bin/nvcc": "#!/bin/sh\necho 'nvcc fatal : unsupported host compiler' >&2\nexit 1\n",
  });
  chmodSync(join(cwd, "bin/nvcc"), 0o755);
  const { status, stdout, stderr } = await ffiGen(["doctor"], { cwd, env: { CUDA_HOME: cwd } });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^ok +libclang .*^broken +CUDA .*^broken +nvcc /ms);
  expect(stderr).toMatch(/too new.*unsupported host compiler/s);
});
