import { copyFileSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Module } from "@ffi-gen/runtime";
import { defineSdk, t } from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";
import { compileFixture } from "../support/compile.js";
import { temporaryFolder } from "../support/folders.js";
import { cudaRoot, tvmFfiRoot } from "../support/paths.js";
import { run } from "../support/processes.js";
import { fixture, probe, probeLibrary } from "./probe.js";

const answering = (answer) =>
  compileFixture(fixture("exports.cc"), { flags: [`-DANSWER=${answer}`] });

function sdkOf(...files) {
  const sdk = defineSdk({ runtime: "0.1.0" });
  const library = sdk.library("test", files);
  return { sdk, library, answer: library.symbol("answer", () => t.fn({}, t.int32)) };
}

function copyOf(file, name) {
  const copy = join(temporaryFolder(), name);
  copyFileSync(file, copy);
  return copy;
}

function inNewProcess(body, { env, flags = [] } = {}) {
  const script = `import { bindProbe } from ${JSON.stringify(fixture("bind-probe.mjs"))};
    const probe = bindProbe(${JSON.stringify(probeLibrary)}); ${body}`;
  return run(process.execPath, [...flags, "--input-type=module", "-e", script], { env });
}

test("two libraries can export one name", () => {
  expect([sdkOf(answering(1)).answer(), sdkOf(answering(2)).answer()]).toEqual([1, 2]);
});

test("load(path) overrides the SDK's own path, until a function is in use", () => {
  const { sdk, answer } = sdkOf("/nowhere/libtest.so");
  expect(answer).toThrow("Cannot open /nowhere/libtest.so");
  sdk.load(answering(2));
  expect(answer()).toBe(2);
  sdk.load(answering(2));
  expect(() => sdk.load(answering(1))).toThrow("already calls");
  expect(sdkOf().answer).toThrow("Call load(path)");
});

test("a module opens under any name, and its functions outlive it", () => {
  const module = Module.load(copyOf(answering(1), "lib ünï.so.1"));
  const [answer, failSilently] = [
    module.getFunction("answer"),
    module.getFunction("fail_silently"),
  ];
  expect([module.kind, module.hasFunction("other")]).toEqual(["library", false]);
  expect(() => module.getFunction("other")).toThrow("has no function other");
  module.dispose();
  expect(answer()).toBe(1n);
  expect(failSilently).toThrow("failed without raising");
});

test("a stale SDK names the function that does not match", () => {
  const { sdk, library } = sdkOf(probeLibrary);
  const bind = (name, parameters, result) =>
    library.global(`probe.${name}`, () => t.fn(parameters, result));
  expect(bind("gone", {}, t.void)).toThrow(/does not match .*libprobe\.so: probe\.gone is missing/);
  expect(bind("int32", {}, t.int32)).toThrow(
    "probe.int32 has changed (it takes 1 arguments, not 0)",
  );
  expect(bind("sum", { x: t.string }, t.float64)).toThrow(
    "its parameter x is DLTensor*, not a string",
  );
  expect(bind("float64", { x: t.float64 }, t.int32)).toThrow("it returns float");
  expect(() => sdk.load()).toThrow(
    /answer is missing; probe\.gone is missing; probe\.int32 has changed/,
  );
  expect(() => defineSdk({ runtime: "0.10.0" })).toThrow("needs @ffi-gen/runtime 0.10.0 or newer");
});

test("an SDK rejects an interface whose checksum the library has not recorded", () => {
  const { sdk, library } = sdkOf(answering(1));
  const bind = (checksum) => library.symbol("answer", () => t.fn({}, t.int32), { checksum });
  expect([bind("aa")(), bind("bb aa")(), bind(undefined)()]).toEqual([1, 1, 1]);
  expect(bind("aa cc")).toThrow("the interface of answer has changed");
  const Old = library.class("demo.Point", {
    checksum: "ee",
    constructors: () => [t.fn({}, t.any)],
  });
  expect(() => new Old()).toThrow("the interface of demo.Point has changed");
  expect(() => sdk.load()).toThrow(/interface of answer .*; the interface of demo.Point/);
});

test("load() takes a rebuilt file, until a function is in use", () => {
  const path = copyOf(answering(1), "librebuilt.so");
  const rebuild = (answer) => renameSync(copyOf(answering(answer), "libnext.so"), path);
  const { sdk, answer } = sdkOf(path);
  sdk.load();
  rebuild(2);
  sdk.load();
  expect(answer()).toBe(2);
  rebuild(1);
  expect(() => sdk.load()).toThrow("has been rebuilt");
  expect([answer(), sdkOf(path).answer()]).toEqual([2, 1]);
});

test("what a set-up function registers works after its call, and says so before", () => {
  const sdk = defineSdk({ runtime: "0.1.0" });
  const library = sdk.library("late", [compileFixture(fixture("loading.cc"), { flags: ["-g"] })]);
  const registeredBy = ["set_up"];
  const late = library.global("loading.late", () => t.fn({}, t.int32), { registeredBy });
  const Point = library.class("loading.Point", {
    registeredBy,
    fields: () => [t.field("x", t.int64)],
    constructors: () => [t.fn({}, t.any)],
  });
  sdk.load();
  expect(late).toThrow("loading.late is not registered yet. Call set_up first.");
  expect(() => new Point()).toThrow("loading.Point is not registered yet");
  library.symbol("set_up", () => t.fn({}, t.void))();
  expect([late(), new Point().x]).toEqual([1, 0n]);
});

test("of several files, the one that cannot be opened is named", () => {
  const files = [answering(1), copyOf(probeLibrary, "libclash.so"), answering(2)];
  expect(probe.int32(1)).toBe(1);
  const library = defineSdk({ runtime: "0.1.0" }).library("several", files);
  expect(library.symbol("answer", () => t.fn({}, t.int32))).toThrow(
    /^Cannot open \S*libclash.so: .*already registered/,
  );
});

test("libraries open after a program has removed TVM-FFI's own functions", async () => {
  const result = await inNewProcess(`const ffi = await import("@ffi-gen/runtime");
    const others = ffi.listGlobalFunctions().filter((name) => name !== "ffi.FunctionRemoveGlobal");
    others.forEach(ffi.removeGlobalFunction);
    ffi.listGlobalFunctions();
    console.log(ffi.Module.load(${JSON.stringify(answering(1))}).getFunction("answer")());`);
  expect(result).toMatchObject({ status: 0, stdout: "1n\n" });
});

test("a lazy name can be replaced before its first use, like any other", () => {
  const { sdk } = sdkOf(answering(1));
  const namespace = sdk.lazyNamespace(["a", "b"], () => ({ a: () => 1, b: () => 2 }));
  namespace.a = "replaced";
  sdk.load();
  expect({ ...namespace }).toEqual({ a: "replaced", b: 2 });
});

test("a WebAssembly out-of-bounds access stays a catchable error", async () => {
  // (module (memory 1) (func (export "f") (drop (i32.load (i32.const -1)))))
  const wasm =
    "0061736d0100000001040160000003020100050301000107050101660000" + "0a0a010800417f2802001a0b";
  const result = await inNewProcess(`probe.int32(1);
    const { instance } = await WebAssembly.instantiate(Buffer.from("${wasm}", "hex"));
    try { instance.exports.f(); } catch (error) { console.log(error.name); }`);
  expect(result).toMatchObject({ status: 0, stdout: "RuntimeError\n" });
});

test("calls work under --disallow-code-generation-from-strings", async () => {
  const result = await inNewProcess("console.log(probe.scale(4))", {
    flags: ["--disallow-code-generation-from-strings"],
  });
  expect(result.stdout).toBe("8\n");
});

test("a missing or outdated TVM-FFI is named, with the remedy", async () => {
  const folder = temporaryFolder();
  const missing = await inNewProcess("probe.int32(1)", { env: { FFI_GEN_TVM_FFI_DIR: folder } });
  expect(missing.stderr).toMatch(new RegExp(`pip install apache-tvm-ffi[^]*${folder}`));
  const lacking = compileFixture(fixture("exports.cc"), {
    flags: ["-DANSWER=1", "-Wl,--as-needed"],
  });
  const outdated = temporaryFolder({ "lib/libtvm_ffi.so": readFileSync(lacking) });
  const rejected = await inNewProcess("probe.int32(1)", { env: { FFI_GEN_TVM_FFI_DIR: outdated } });
  expect(rejected.stderr).toContain("needs TVM-FFI 0.1.9 or newer");
});

test("the addon's declarations agree with TVM-FFI's and CUDA's headers", async () => {
  const includes = [tvmFfiRoot(), cudaRoot()].map((root) => `-I${root}/include`);
  expect(
    await run("c++", ["-std=c++17", "-fsyntax-only", ...includes, fixture("layouts.cc")]),
  ).toMatchObject({ status: 0, stderr: "" });
});
