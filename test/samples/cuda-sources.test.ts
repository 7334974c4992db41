import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { sourcesOf, WITH_CUDA } from "../../cuda-samples/samples.js";
import { readFiles, temporaryFolder } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { ffiGen } from "../support/processes.js";

describe("reading CUDA sources, which needs no GPU", () => {
  it("resolves a bare Tensor beside a rival class and a launch", async () => {
    const out = temporaryFolder();
    const source = join(PROJECT_ROOT, "test/samples/fixtures/rivals.cu");
    expect(await ffiGen(["generate", source, "--out", out])).toMatchObject({ status: 0 });
    const bindings = readFiles(out)["bindings.ts"].replace(/\s+/g, " ");
    expect(bindings).toContain("t.fn({ values: t.tensor }, t.tensor,");
    expect(bindings).toContain('t.fn({ node: t.nullable("graph.Tensor") }, t.int64)');
    expect(readFiles(out)["api.ts"]).toMatch(/values: ffi\.TensorLike<.*"cuda">/);
  });

  it("gives the committed SDK when the kernels are read too", async () => {
    const places = ["--lib", "build/samples/libattention.so", "--out", "generated/attention"];
    const args = ["generate", "--check", ...sourcesOf("attention", true), WITH_CUDA, ...places];
    expect(await ffiGen(args, { cwd: PROJECT_ROOT })).toMatchObject({ status: 0 });
  });
});
