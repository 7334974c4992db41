import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readFiles, temporaryProject, writeFiles } from "../support/folders.js";
import { ffiGen, runScript } from "../support/processes.js";
import { smallProject, WIDER_COUNT } from "./project.js";

describe("build, with two libraries", () => {
  const plain = 'extern "C" int __tvm_ffi_nothing(void*, const void*, int, void*) { return 0; }\n';
  const cwd = smallProject({
    "src/plain.cc": plain,
    "more/half.h": "template <int N> double Part(double whole) { return whole / N; }\n",
    ".clang-format": "BasedOnStyle: LLVM\nSpacesInAngles: Always\n",
    "ffi-gen.config.json": JSON.stringify({
      out: "sdk",
      build: { hostFlags: ["-O0"] },
      libraries: {
        ops: { sources: "src", defines: ["FACTOR=2"], lib: "build/libops.so" },
        parts: {
          lib: "build/libparts.so",
          instances: {
            file: "more/shim.cc",
            includes: ["more/half.h"],
            exports: { half: "Part<2>" },
          },
        },
      },
    }),
    "main.ts":
      'import { ops, parts } from "./sdk/index.js"; console.log(`${parts.half(3)} ${typeof ops.twice(4)}`);',
  });
  const compiled = async () => {
    const { stdout } = await ffiGen(["build", "--json"], { cwd });
    const { ok, diagnostics, built } = JSON.parse(stdout);
    expect({ ok, diagnostics }).toEqual({ ok: true, diagnostics: [] });
    return built.flatMap((library: { compiled: string[] }) =>
      library.compiled.map((file) => file.slice(cwd.length + 1)),
    );
  };
  const printed = async () => {
    const { stdout, stderr } = await runScript("main.ts", [], { cwd });
    return stdout + stderr;
  };

  test("leads from sources to a call, with the shim in the user's style", async () => {
    expect(await compiled()).toEqual(["src/ops.cc", "src/plain.cc", "more/shim.cc"]);
    expect(await printed()).toBe("1.5 number\n");
    expect(readFileSync(join(cwd, "more/shim.cc"), "utf8")).toContain("Part< 2 >");
  });

  test("compiles only what a change reaches", async () => {
    expect(await compiled()).toEqual([]);
    writeFiles(cwd, WIDER_COUNT);
    expect(await compiled()).toEqual(["src/ops.cc"]);
    expect(await printed()).toBe("1.5 bigint\n");
  });

  test("embeds the metadata that verify and a binary-only library's SDK need", async () => {
    expect((await ffiGen(["verify"], { cwd })).stdout).toContain("build/libparts.so: 1 agree");
    const binary = await ffiGen(["inspect", "--no-config", "--lib", "build/libparts.so"], { cwd });
    expect(binary.stdout).toContain("export half(arg0: float64): float64");
    expect(binary.stderr).toMatch(/note: .*parameter names/);
  });

  test("keeps the library and the SDK when the compiler fails", async () => {
    writeFiles(cwd, { "src/plain.cc": "int broken(\n" });
    const { status, stderr } = await ffiGen(["build"], { cwd });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/plain\.cc:1:\d+: error/)]);
    expect(await printed()).toBe("1.5 bigint\n");
  });

  test("does not link a call that nothing defines", async () => {
    writeFiles(cwd, { "src/plain.cc": "int Forgotten();\nint Caller() { return Forgotten(); }\n" });
    const { status, stderr } = await ffiGen(["build"], { cwd });
    expect([status, stderr]).toEqual([1, expect.stringContaining("Forgotten()")]);
  });

  test.each(["more/shim.cc", "libtheirs.so"])("does not overwrite the user's %s", async (name) => {
    writeFiles(cwd, { [name]: "mine" });
    const args = name.endsWith(".so") ? ["src", "--lib", name] : [];
    const { status, stderr } = await ffiGen(["build", ...args], { cwd });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`${name} is in the way`)]);
    expect(readFileSync(join(cwd, name), "utf8")).toBe("mine");
  });
});

test("a step that ends leaves alone the object that another is writing", async () => {
  const cwd = temporaryProject({
    "quick.c": "int quick;\n",
    "slow.c": "int slow;\n",
    // slow.c's object is written before quick.c's step ends, and its own step ends after.
    compiler: `#!/bin/bash
      c++ "$@" || exit
      case "$*" in
        *"-c $PWD/quick.c"*) until [ -e written ]; do sleep 0.05; done ;;
        *"-c $PWD/slow.c"*) touch written; until compgen -G "build/.*/quick*.json"; do sleep 0.05; done ;;
      esac >/dev/null`,
  });
  chmodSync(join(cwd, "compiler"), 0o755);
  const args = ["build", "quick.c", "slow.c", "--out", "sdk", "-j", "2"];
  const { stdout } = await ffiGen(args, { cwd, env: { CXX: join(cwd, "compiler") } });
  expect(stdout).toContain("2 sources compiled");
});

test("init --cuda and build give a library that loads and checks, with no GPU", async () => {
  const cwd = temporaryProject({
    "kernels/host.c": "int pair[] = {PAIR};\n",
    "host.ts": `import { axpy } from "./sdk/index.js";
      try { axpy(1, new Float32Array(1), new Float32Array(1)); } catch (error) { console.log(error.message); }`,
  });
  await ffiGen(["init", "--cuda"], { cwd });
  const flags = ["-O0", "--expt-relaxed-constexpr", "-arch", "sm_80", "-Xcompiler=-Wall,-g0"];
  expect(await ffiGen(["build", "-DPAIR=1,2", "--", ...flags], { cwd })).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(readFiles(join(cwd, "sdk"))["api.ts"]).toContain('TensorLike<"float32", 1, "cuda">');
  expect((await runScript("host.ts", [], { cwd })).stdout).toContain("expected GPU memory");
});
