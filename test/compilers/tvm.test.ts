import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { temporaryFolder, temporaryProject } from "../support/folders.js";
import { ffiGen, run } from "../support/processes.js";
import { exportWithTvm, TVM_ENVIRONMENT, TVM_PACKAGES } from "./tvm.js";

const cwd = temporaryProject();
const options = { cwd, env: TVM_ENVIRONMENT };
const evaluate = (script: string, env: Record<string, string>) =>
  run(process.execPath, ["--input-type=module", "-e", script], { cwd, env });

beforeAll(async () => {
  cpSync(await exportWithTvm(), cwd, { recursive: true });
  cpSync(join(import.meta.dirname, "fixtures/use-sdks.mts"), join(cwd, "main.mts"));
  for (const name of ["kernels", "model", "static"]) {
    const result = await ffiGen(["generate", "--lib", `${name}.so`, "--out", name], options);
    expect(result).toMatchObject({ status: 0, stderr: expect.not.stringContaining("warning") });
  }
});

test("a program that uses TVM's kernels and models type-checks, and equals Python's results", async () => {
  const flags = [
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
  ];
  const checked = await run("node_modules/.bin/tsc", [...flags, "main.mts"], options);
  expect(checked).toMatchObject({ status: 0, stdout: "" });
  const { status, stdout, stderr } = await run(
    process.execPath,
    ["--test-reporter=tap", "main.mjs"],
    options,
  );
  expect(stdout + stderr).toContain("# pass 10\n# fail 0\n");
  expect(status).toBe(0);
});

test("without TVM's runtime a kernel that needs it is an error, and --lib can name it", async () => {
  const alone = temporaryFolder();
  mkdirSync(join(alone, "lib"));
  symlinkSync(join(TVM_PACKAGES, "tvm_ffi/lib/libtvm_ffi.so"), join(alone, "lib/libtvm_ffi.so"));
  const env = { FFI_GEN_TVM_FFI_DIR: alone };
  const missing = await evaluate(`(await import("./kernels/index.js")).load()`, env);
  expect(missing.stderr).toMatch(/Cannot open \S+kernels.so: it needs libtvm_runtime.so/);

  const runtime = join(TVM_PACKAGES, "tvm/lib/libtvm_runtime.so");
  await ffiGen(["generate", "--lib", runtime, "--lib", "kernels.so", "--out", "named"], options);
  const named = await evaluate(
    `const sdk = await import("./named/index.js"); sdk.load(); console.log("runtime" in sdk, "axpy" in sdk)`,
    env,
  );
  expect(named).toMatchObject({ status: 0, stdout: "false true\n" });
});

test("an SDK rejects another model", async () => {
  const { stderr } = await evaluate(
    `const sdk = await import("./static/index.js");
    const { Tensor } = await import("@ffi-gen/runtime");
    sdk.load("model.so");
    await sdk.createModel({ weights: { w: Tensor.zeros([8], "float32") } });`,
    TVM_ENVIRONMENT,
  );
  expect(stderr).toMatch(/This SDK does not match \S+model.so: choose is missing/);
});
