import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

test("under CMake and Ninja, touching a header regenerates and touching nothing does not", async () => {
  const cwd = smallProject({
    "CMakeLists.txt": `
      cmake_minimum_required(VERSION 3.16)
      project(ops CXX)
      set(CMAKE_CXX_STANDARD 17)
      include("${PROJECT_ROOT}/cmake/ffi-gen-config.cmake")
      add_library(ops SHARED src/ops.cc src/count.h)
      target_compile_definitions(ops PRIVATE FACTOR=2)
      target_include_directories(ops PRIVATE "${tvmFfiRoot()}/include")
      ffi_gen_add_sdk(ops_sdk TARGET ops OUT "my sdk")`,
  });
  const build = () => runOrThrow("cmake", ["--build", "out é"], { cwd });
  const sdk = () => readFiles(join(cwd, "out é/my sdk"));
  await runOrThrow("cmake", ["-B", "out é", "-G", "Ninja"], { cwd });

  expect(await build()).toContain("Generating the TypeScript SDK of ops");
  expect(sdk()["api.d.ts"]).toContain(NARROW);
  expect(sdk()["bindings.ts"]).toContain('"../libops.so"');
  expect(await build()).toContain("no work to do");

  utimesSync(join(cwd, "src/count.h"), new Date(), new Date());
  expect(await build()).toContain("my sdk is up to date");
  expect(await build()).toContain("no work to do");

  writeFiles(cwd, WIDER_COUNT);
  await build();
  expect(sdk()["api.d.ts"]).toContain(WIDE);
});
