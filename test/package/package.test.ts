import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { publint } from "publint";
import { beforeAll, describe, expect, test } from "vitest";
import { emit, emitInto, fn, modelOf, tensor } from "../emit/models.js";
import { zooLibrary, zooModel } from "../emit/zoo.js";
import { readFiles, temporaryFolder, temporaryProject, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { run, runOrThrow, runScript } from "../support/processes.js";

const generated = temporaryFolder();
const consumer = temporaryProject();
const installed = join(consumer, "node_modules/zoo");
let tarball: string;

beforeAll(async () => {
  await emitInto(generated, await zooModel(), {
    libraryFiles: { zoo: [zooLibrary()] },
    package: {
      name: "zoo",
      version: "1.0.0",
      fields: { license: "MIT", engines: { npm: ">=10" }, files: ["NEWS.md"] },
      bundleLibraries: true,
      bundleTvmFfi: tvmFfiRoot(),
    },
  });
  const name = await runOrThrow("npm", ["pack", "--silent"], { cwd: generated });
  tarball = join(generated, name.trim());
  await runOrThrow("tar", ["xzf", tarball], { cwd: generated });
  cpSync(join(generated, "package"), installed, { recursive: true });
});

function runConsumer(file: string, source: string, env = {}) {
  writeFiles(consumer, { [file]: source });
  return runScript(join(consumer, file), [], { cwd: "/", env });
}

test("the tarball holds the code, the libraries and TVM-FFI's licence", () => {
  expect(Object.keys(readFiles(installed))).toEqual([
    ...[
      "README.md",
      "bindings.js",
      "index.d.mts",
      "index.d.ts",
      "index.d.ts.map",
      "index.js",
      "index.mjs",
    ],
    ...["native/libtvm_ffi.so", "native/libzoo.so"],
    ...["native/tvm-ffi/LICENSE", "native/tvm-ffi/NOTICE", "package.json"],
  ]);
});

test("the runtime is the one dependency, and there is no script", () => {
  const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
  expect(Object.keys(manifest.peerDependencies)).toEqual(["@ffi-gen/runtime"]);
  expect([manifest.dependencies, manifest.scripts]).toEqual([undefined, undefined]);
});

test("the manifest names the platform, and has the config's fields beside its own", () => {
  expect(JSON.parse(readFileSync(join(installed, "package.json"), "utf8"))).toMatchObject({
    ...{ os: ["linux"], cpu: [process.arch], libc: ["glibc"], preferUnplugged: true },
    license: "MIT",
    engines: { node: ">=20", npm: ">=10" },
    files: expect.arrayContaining(["native", "NEWS.md"]),
  });
});

test("publint has nothing to say", async () => {
  const pack = { tarball: new Uint8Array(readFileSync(tarball)).buffer };
  expect((await publint({ pack, strict: true, level: "suggestion" })).messages).toEqual([]);
});

test("@arethetypeswrong/cli finds no problem", async () => {
  const { status, stdout } = await run(join(PROJECT_ROOT, "node_modules/.bin/attw"), [tarball]);
  expect(stdout).toContain("No problems found");
  expect(status).toBe(0);
});

test("plain Node imports and requires the same SDK, on the bundled TVM-FFI", async () => {
  const source = `
    import { readFileSync } from "node:fs";
    import { createRequire } from "node:module";
    import * as sdk from "zoo";
    const required = createRequire(import.meta.url)("zoo");
    console.log(sdk.zoo.hatch("Tweety") instanceof required.zoo.Bird, sdk["x86-64"](), sdk.delete());
    console.log(...new Set(readFileSync("/proc/self/maps", "utf8").match(/\\S+libtvm_ffi.so/g)));`;
  expect(await runConsumer("both.mjs", source, { FFI_GEN_TVM_FFI_DIR: undefined })).toMatchObject({
    stdout: `true x86-64 delete\n${installed}/native/libtvm_ffi.so\n`,
  });
});

test("two packages in one process share tensors and streams", async () => {
  const echo = fn("testing.echo", { value: tensor }, { kind: "tensor", view: false });
  await emitInto(join(consumer, "node_modules/other"), modelOf({ other: { functions: [echo] } }), {
    libraryFiles: { other: [join(tvmFfiRoot(), "lib/libtvm_ffi_testing.so")] },
    package: { name: "other", bundleLibraries: true, bundleTvmFfi: tvmFfiRoot() },
  });
  const source = `
    import { Stream, Tensor, withStream } from "@ffi-gen/runtime";
    import { testing } from "other";
    import { scale, zoo } from "zoo";
    const values = Float32Array.of(1, 2);
    scale(testing.echo(zoo.same(Tensor.from(values))), 3);
    const remote = Tensor.fromPointer({ data: 64n, shape: [1], dtype: "int8", device: "cuda:3" });
    const stream = Stream.fromHandle(80n, "cuda:3");
    console.log(...values, withStream(stream, () => zoo.stream_of(testing.echo(remote))));`;
  expect(await runConsumer("two.mjs", source, { FFI_GEN_TVM_FFI_DIR: undefined })).toMatchObject({
    stdout: "3 6 80n\n",
  });
});

test("load names the function that the library lacks", async () => {
  const stale = modelOf({ zoo: { functions: [fn("zoo.extinct")] } });
  await emitInto(join(consumer, "node_modules/stale"), stale, {
    package: { name: "stale", bundleLibraries: false },
  });
  const source = `require("stale").load(${JSON.stringify(zooLibrary())});`;
  expect(await runConsumer("stale.cjs", source)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("zoo.extinct"),
  });
});

/** The start of a library for the architecture with this `e_machine`. */
const elfHeader = (machine: number) => `\x7fELF${"\0".repeat(14)}${String.fromCharCode(machine)}\0`;
const foreign = temporaryFolder({
  "arm.so": Buffer.from(elfHeader(183), "latin1"),
  "x64.so": elfHeader(62),
});

test.each([
  [true, ["arm64"]],
  [false, undefined],
])("with bundleLibraries %s, an Arm library gives the cpu %s", async (bundleLibraries, cpu) => {
  const { files } = await emit(modelOf({ demo: {} }), {
    libraryFiles: { demo: [join(foreign, "arm.so")] },
    package: { name: "demo", bundleLibraries },
  });
  expect(JSON.parse(files.find(({ path }) => path === "package.json").text).cpu).toEqual(cpu);
});

describe("a package is rejected", () => {
  const bare = temporaryFolder({ "ffi/lib/libtvm_ffi.so": "", "a/lib.so": "", "b/lib.so": "" });
  const namesakes = [join(bare, "a/lib.so"), join(bare, "b/lib.so")];

  test.each([
    ["missing-library", { bundleLibraries: true }, []],
    ["missing-library", { bundleLibraries: true }, [join(bare, "absent.so")]],
    ["bundle-collision", { bundleLibraries: true }, namesakes],
    [
      "mixed-architectures",
      { bundleLibraries: true },
      ["arm.so", "x64.so"].map((name) => join(foreign, name)),
    ],
    ["bad-config", { fields: { type: "module" } }, []],
    ["missing-licence", { bundleTvmFfi: join(bare, "ffi") }, []],
  ])("with %s", async (code, settings, files) => {
    const result = await emit(modelOf({ demo: {} }), {
      libraryFiles: { demo: files },
      package: { name: "demo", bundleLibraries: false, ...settings },
    });
    expect(result).toMatchObject({ files: [], diagnostics: [{ severity: "error", code }] });
  });
});
