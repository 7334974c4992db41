import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { publint } from "publint";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { oldestGlibc, oldestLibstdcxx } from "../../scripts/pack/addon.js";
import { temporaryFolder, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";
import { USER_ENVIRONMENT } from "./clone.js";
import { condaProgram } from "./tools.js";
import { shell, STARTER_OUTPUT } from "./user.js";

const tarballs: string[] = inject("tarballs");
const cwd = temporaryFolder();
const installed = (name: string) => join(cwd, "node_modules/@ffi-gen", name);

beforeAll(() => shell(cwd, `npm install --ignore-scripts ${tarballs.join(" ")}`));

test("with no Python: install the tarballs, init, npm start", async () => {
  const printed = await shell(cwd, "! command -v python3 && npx --no ffi-gen init && npm start");
  expect(printed).toContain(STARTER_OUTPUT);
  expect(await shell(cwd, "npx --no ffi-gen doctor")).toContain("included in @ffi-gen/runtime");
});

test("a TVM-FFI of the user's own wins", async () => {
  const program = `require("@ffi-gen/runtime").listGlobalFunctions();
    fs.readFileSync("/proc/self/maps", "utf8").match(/\\S*libtvm_ffi.so/)[0]`;
  const opened = (setting: string) => shell(cwd, `${setting} node -p '${program}'`);
  expect(await opened("")).toContain(installed("runtime"));
  expect(await opened(`PYTHONPATH=${join(tvmFfiRoot(), "..")}`)).not.toContain(cwd);
});

test.each(["cli", "runtime"])("%s has no file: dependency and no script", async (name) => {
  const text = readFileSync(join(installed(name), "package.json"), "utf8");
  expect(text).not.toMatch(/"(file|link|workspace):|"scripts"/);
  const tarball = new Uint8Array(
    readFileSync(tarballs.find((file) => file.includes(`-${name}-`))!),
  );
  expect((await publint({ pack: { tarball: tarball.buffer }, level: "error" })).messages).toEqual(
    [],
  );
});

describe.each([
  ["x64", "X86-64"],
  ["arm64", "AArch64"],
])("for %s", (architecture, machine) => {
  const folder = join(installed("runtime"), `prebuilds/linux-${architecture}`);

  test("TVM-FFI comes with its headers, licence and notice", () => {
    const expected = ["LICENSE", "NOTICE", "VERSION", "include", "lib"];
    expect(readdirSync(join(folder, "tvm-ffi")).sort()).toEqual(expected);
  });

  test.each(["ffi_gen.node", "tvm-ffi/lib/libtvm_ffi.so"])(
    "%s needs no more than Node 20 does",
    async (name) => {
      const elf = await runOrThrow("readelf", ["-hdVWs", join(folder, name)]);
      expect(elf).toContain(machine);
      expect(elf).not.toMatch(/R(UN)?PATH.*\[\//);
      const newest = (pattern: RegExp) => Math.max(...elf.match(pattern)!.map(Number));
      expect(newest(/(?<=GLIBC_2\.)\d+/g)).toBeLessThanOrEqual(28);
      expect(newest(/(?<=GLIBCXX_3\.4\.)\d+/g)).toBeLessThanOrEqual(25);
      // A private copy of the C++ runtime would have its own terminate handler.
      expect(elf).not.toMatch(/ \d+ _ZSt9terminatev$/m);
    },
  );
});

test.runIf(process.arch === "x64")("the runtime runs on glibc 2.28", async () => {
  const glibc = oldestGlibc("x64");
  const program = `const { getGlobalFunction } = require("@ffi-gen/runtime");
    getGlobalFunction("ffi.Array").async(1, "two").then((array) =>
      console.log(process.report.getReport().header.glibcVersionRuntime, ...array));`;
  const printed = await runOrThrow(
    join(glibc, "ld-linux-x86-64.so.2"),
    ["--library-path", `${glibc}:${oldestLibstdcxx("x64")}`, process.execPath, "-e", program],
    { cwd, env: USER_ENVIRONMENT },
  );
  expect(printed).toMatch(/^2\.28 1n? two\n$/);
});

test("the command's package has its types and its CMake function", async () => {
  writeFiles(cwd, {
    "typed.mts": `import { defineConfig, generate } from "@ffi-gen/cli";
      // @ts-expect-error There is no such style.
      defineConfig({ naming: "snake" });
      export const written: string[] = (await generate()).written;`,
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
      project(probe NONE)
      find_package(ffi-gen CONFIG REQUIRED PATHS node_modules/@ffi-gen/cli)`,
  });
  const check = "--ignoreConfig --noEmit --strict --module nodenext typed.mts";
  await shell(cwd, `"${PROJECT_ROOT}/node_modules/.bin/tsc" ${check}`);
  expect(await runOrThrow("cmake", ["-B", "cmake-build"], { cwd })).toContain("Configuring done");
});

test("a packed SDK needs no compiler, libclang, Python, generator or install script", async () => {
  await shell(
    cwd,
    `npx --no ffi-gen build --out package --package kernels --bundle-libraries
     npm pack ./package`,
  );
  const consumer = temporaryFolder({
    "main.mjs": `import { axpy } from "kernels";
      const y = new Float32Array([1]);
      axpy(2, new Float32Array([3]), y);
      console.log(y[0]);`,
  });
  const runtime = tarballs.find((file) => file.includes("-runtime-"));
  await shell(consumer, `npm install --offline --ignore-scripts ${cwd}/kernels-*.tgz ${runtime}`);
  await shell(cwd, "rm -r build package");
  const env = { ...USER_ENVIRONMENT, PATH: "/nonexistent" };
  expect(await runOrThrow(process.execPath, ["main.mjs"], { cwd: consumer, env })).toBe("7\n");
});

test("actionlint accepts the release workflow", async () => {
  const workflow = join(PROJECT_ROOT, ".github/workflows/release.yml");
  expect(await runOrThrow(condaProgram("actionlint", "1.7.11"), [workflow])).toBe("");
});
