import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Tensor } from "@ffi-gen/runtime";
import { expect, test } from "vitest";
import { loadInline } from "../../dist/index.js";
import { temporaryFolder, temporaryProject, writeFiles } from "../support/folders.js";
import { runScript } from "../support/processes.js";

// One set of flags, so that all these share a precompiled header.
const headers = temporaryFolder({ "factor.h": "constexpr int kFactor = 2;\n" });
const flags = ["-O0", "-I", headers];

const scale = (expression: string) => `
  #include "factor.h"
  namespace demo {
  /// @tensor x dtype=float32
  int32_t scale(tvm::ffi::TensorView x, int32_t by) {
    TVM_FFI_CHECK(x.ndim() == 1, ValueError) << "expected a vector";
    return ${expression};
  }
  }  // \\`;
const load = (expression: string) =>
  loadInline({ cpp: scale(expression), functions: ["demo::scale"], flags });
const three = new Float32Array(3);

test("text is callable with an SDK's checks, and edits load beside it", async () => {
  const first = await load("x.size(0) * by * kFactor");
  expect(Object.keys(first)).toEqual(["scale"]);
  expect(await first.scale.async(three, 5)).toBe(30);
  expect(() => first.scale(three, 2 ** 32 + 5)).toThrow(RangeError);
  expect(() => first.scale(new Int32Array(3), 1)).toThrow(/float32/);
  expect(() => first.scale(Tensor.zeros([1, 1], "float32"), 1)).toThrow("of rank 1");

  const edited = await load("x.size(0) + by");
  writeFiles(headers, { "factor.h": "constexpr int kFactor = 3;\n" });
  const withNewHeader = await load("x.size(0) * by * kFactor");
  expect([first, edited, withNewHeader].map((each) => each.scale(three, 5))).toEqual([30, 8, 45]);
});

test("a compiler error points into the text", async () => {
  await expect(load("missing")).rejects.toThrow(/\ninline\.cc:7:12: error: .missing. was not/);
});

test.each([
  [{}, "neither cpp nor cuda"],
  [{ cpp: "", function: [] }, 'Did you mean "functions"?'],
  [{ cpp: 1 }, "cpp must be a string"],
  [{ cpp: "", functions: "add" }, "functions must be a list"],
  [{ cpp: "", functions: ["a); evil("] }, "is not the name of a C++ function"],
])("%j is rejected", async (options, message) => {
  await expect(loadInline(options as never)).rejects.toThrow(message);
});

test("processes that load the same text at once compile it once", async () => {
  const cwd = temporaryProject({
    compiler: '#!/bin/sh\necho "$*" >> log\nexec c++ "$@"\n',
    "main.js": `import { loadInline } from "@ffi-gen/cli";
      const { one } = await loadInline({ cpp: "int one() { return 1; }", functions: ["one"], flags: ["-O0"] });
      console.log(String(one()));`,
  });
  chmodSync(join(cwd, "compiler"), 0o755);
  const env = { CXX: join(cwd, "compiler"), FFI_GEN_CACHE_DIR: join(cwd, "cache") };
  const start = () => runScript("main.js", [], { cwd, env });
  const runs = [...(await Promise.all([start(), start()])), await start()];
  for (const run of runs) expect(run).toMatchObject({ stdout: "1\n", stderr: "" });
  const log = readFileSync(join(cwd, "log"), "utf8");
  expect([/inline\.cc -MD/g, /-shared/g].map((step) => log.match(step)?.length)).toEqual([1, 1]);
});

test("each function is exported from the text that has it, under its own name", async () => {
  const both = await loadInline({
    cpp: "int64_t warp(); // only_cuda()\nint64_t load(int only_cuda) { return only_cuda * warp(); }",
    cuda: "int64_t warp() { return 32; }\nint only_cuda() { return __CUDACC_VER_MAJOR__ > 0; }",
    functions: ["load", "warp", "only_cuda"],
    flags,
  });
  expect([both.load(2), both.warp(), both.only_cuda()]).toEqual([64n, 32n, 1]);
});
