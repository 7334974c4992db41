// Libraries that compilers made, each taken from its export to a typed program. Each check
// throws, or says what it showed.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { probeCudaDriver } from "@ffi-gen/runtime/internal";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { installTestWheels, unpackWheels } from "../setup/wheels.mjs";

const ONNX_WHEELS = ["onnx==1.24.0", "protobuf==7.37.1"];
const CUTE_WHEELS = [
  ...["", "-libs-base", "-libs-core", "-libs-cu12"].map(
    (part) => `nvidia-cutlass-dsl${part}==4.9.0`,
  ),
  ...["cuda-bindings==13.5.1", "cuda-pathfinder==1.10.2", "packaging==26.4"],
];

const MINILM_PROGRAM = `import { Tensor } from "@ffi-gen/runtime";
import { readNpy, readSafetensors } from "@ffi-gen/runtime/io";
import { assertClose } from "@ffi-gen/runtime/testing";
import { createModel } from "./sdk/index.js";

const model = await createModel({ weights: await readSafetensors("minilm.safetensors") });
const input_ids = Tensor.from([[101n, 2023n, 2003n, 2019n, 2742n, 6251n, 1012n, 102n]]);
const attention_mask = Tensor.from([[1n, 1n, 1n, 1n, 1n, 1n, 1n, 1n]]);
const inputs = { input_ids, attention_mask, token_type_ids: Tensor.zeros([1, 8], "int64") };
const calls = Array.from({ length: 64 }, () => model.async.main(inputs));
const outputs = [model.main(inputs), ...(await Promise.all(calls))];
for (const output of outputs) assertClose(output, await readNpy("expected.npy"), { rtol: 0, atol: 0 });
`;

const CUTE_PROGRAM = `import assert from "node:assert/strict";
import { Graph, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { scaled_add, scaled_add_half } from "./sdk/index.js";

const [a, b] = [Tensor.from([1, 2, 3]).to("cuda"), Tensor.from([10, 20, 30]).to("cuda")];
const out = Tensor.zeros([3], "float32", "cuda");
const stream = new Stream("cuda");
withStream(stream, () => scaled_add([[a, b], out], 2));
assert.deepEqual(out.toArray(), [21, 42, 63]);

// A capture holds only what was launched on its stream.
const graph = Graph.capture(stream, () => scaled_add([[a, b], out], 3));
assert.deepEqual(out.toArray(), [21, 42, 63]);
graph.replay();
assert.deepEqual(out.toArray(), [31, 62, 93]);

const half = a.astype("float16");
scaled_add_half({ tensors: [[half, half], half], scale: 1 });
assert.deepEqual(half.toArray(), [2, 4, 6]);
// @ts-expect-error The dtype is float32.
assert.throws(() => scaled_add([[a, half], out], 1), /tensors\\[0\\]\\[1\\]/);
`;

type Run = (program: string, ...args: string[]) => void;

/** Runs `script` with `packages`, generates an SDK with `command`, and type-checks `program`. */
function prepare(script: string, packages: string[], command: string[], program: string): Run {
  installTestWheels();
  const tools = join(PACKAGE_ROOT, ".tools");
  const cwd = join(PACKAGE_ROOT, "build", "corpus", script);
  const env = {
    ...process.env,
    PYTHONPATH: [join(tools, "tvm"), join(tools, "formats"), ...packages].join(delimiter),
    FFI_GEN_TVM_FFI_DIR: join(tools, "tvm", "tvm_ffi"),
    CUTE_DSL_ARCH: process.env["CUTE_DSL_ARCH"] ?? "sm_90a",
  };
  const run: Run = (executable, ...args) => {
    const { status, stdout, stderr } = spawnSync(executable, args, { cwd, env, encoding: "utf8" });
    if (status !== 0) throw new Error(`${args.join(" ")} failed:\n${stdout}${stderr}`);
  };
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "main.mts"), program);
  run(
    join(PACKAGE_ROOT, ".venv/bin/python"),
    join(PACKAGE_ROOT, "scripts/corpus/compilers", `${script}.py`),
  );
  run(process.execPath, join(PACKAGE_ROOT, "bin/ffi-gen.js"), ...command, "--out", "sdk");
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const flags = "--strict --ignoreConfig --skipLibCheck --module nodenext --types node".split(" ");
  run(process.execPath, tsc, ...flags, "main.mts");
  return run;
}

export function checkMiniLm(): string {
  const packages = [unpackWheels("corpus/onnx", ONNX_WHEELS)];
  const run = prepare("minilm", packages, ["generate", "--lib", "minilm.so"], MINILM_PROGRAM);
  run(process.execPath, "main.mjs");
  return "all-MiniLM-L6-v2 equals Python's output exactly, also in 64 concurrent calls.";
}

export function checkCute(): string {
  const folder = unpackWheels("corpus/cute", CUTE_WHEELS);
  const packages = [join(folder, "nvidia_cutlass_dsl", "dsl_packages"), folder];
  const command = ["build", "scaled_add.o", "scaled_add_half.o", "--lib", "libscaled.so"];
  const run = prepare("cute_kernel", packages, command, CUTE_PROGRAM);
  const hasGpu = probeCudaDriver().available;
  if (hasGpu) run(process.execPath, "main.mjs");
  const outcome = hasGpu ? "runs on a stream of its own" : "was not run, as there is no GPU";
  return `A program with CuTe DSL kernels type-checks, and ${outcome}.`;
}
