import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryFolder, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";
import { freshClone, USER_ENVIRONMENT } from "./clone.js";

const MINUTES = { timeout: 900_000 };
const env = { ...USER_ENVIRONMENT, FFI_GEN_TVM_FFI_DIR: tvmFfiRoot() };
const shell = (cwd: string, script: string) => runOrThrow("bash", ["-ec", script], { cwd, env });
const tarballs = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".tgz"))
    .map((name) => join(folder, name));

/** Installs `source` into a new project, and follows the getting-started page there. */
async function gettingStarted(source: string, flags = "") {
  const cwd = temporaryFolder();
  await shell(
    cwd,
    `npm init -y && npm pkg set type=module && npm install ${flags} "${source}" tsx`,
  );
  const printed = await shell(
    cwd,
    "for step in doctor init build; do npx --no ffi-gen $step; done; npx --no tsx main.ts",
  );
  expect(printed).toContain("y = 12, 24, 36");
  return cwd;
}

test("the command works when installed from a git URL", MINUTES, async () => {
  await gettingStarted(`git+file://${await freshClone()}`);
});

describe("from a fresh clone", MINUTES, () => {
  let clone = "";
  let project = "";

  test("`npm start` alone sets up, builds a sample and calls it", async () => {
    clone = await freshClone();
    const printed = await runOrThrow("npm", ["start"], { cwd: clone, env: USER_ENVIRONMENT });
    expect(printed).toMatch(/axpy/i);
    expect(await shell(clone, "git status --porcelain")).toBe("");
  });

  test("its tarball installs without scripts, and works", async () => {
    await shell(clone, "npm pack");
    project = await gettingStarted(tarballs(clone)[0]!, "--ignore-scripts");
  });

  test("the installed package has its types and its CMake function", async () => {
    writeFiles(project, {
      "typed.ts": `import { defineConfig, generate } from "@ffi-gen/cli";
        // @ts-expect-error There is no such style.
        defineConfig({ naming: "snake" });
        export const written: string[] = (await generate()).written;`,
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
        project(probe NONE)
        find_package(ffi-gen CONFIG REQUIRED PATHS node_modules/@ffi-gen/cli)`,
    });
    await shell(
      project,
      `"${PROJECT_ROOT}/node_modules/.bin/tsc" --noEmit --strict --module nodenext typed.ts`,
    );
    expect(await shell(project, "cmake -B cmake-build")).toContain("Configuring done");
  });

  test("a packed SDK needs no compiler, libclang, Python, generator or install script", async () => {
    await shell(
      project,
      `npx --no ffi-gen generate --out package --package kernels --bundle-libraries --bundle-tvm-ffi
       npm pack ./package ./node_modules/@ffi-gen/runtime
       rm -r build package`,
    );
    const cwd = temporaryFolder({
      "package.json": "{}",
      "main.mjs": `import { readFileSync } from "node:fs";
        import { axpy } from "kernels";
        const y = new Float32Array([1]);
        axpy(2, new Float32Array([3]), y);
        console.log(y[0], readFileSync("/proc/self/maps", "utf8").match(/\\S*libtvm_ffi.so/)[0]);`,
    });
    await shell(cwd, `npm install --offline --ignore-scripts ${tarballs(project).join(" ")}`);
    expect(readdirSync(join(cwd, "node_modules")).sort()).toEqual([
      ".package-lock.json",
      "@ffi-gen",
      "kernels",
    ]);
    const bare = { ...USER_ENVIRONMENT, PATH: "/nonexistent" };
    const printed = await runOrThrow(process.execPath, ["main.mjs"], { cwd, env: bare });
    expect(printed).toMatch(/7.* \S+node_modules\/kernels\/\S*libtvm_ffi.so/);
  });
});
