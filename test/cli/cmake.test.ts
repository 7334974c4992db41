import { cpSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { run, runOrThrow } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

const STEP = "Generating the TypeScript SDK of ops";

test.each(["Ninja", "Unix Makefiles"])("CMake with %s regenerates when it must", async (tool) => {
  const cwd = smallProject({
    "src/count.h": '#include "width.h"\n',
    "src/width.h": "using Count = COUNT;\n",
    "CMakeLists.txt": `
      cmake_minimum_required(VERSION 3.16)
      project(ops CXX)
      set(CMAKE_CXX_STANDARD 17)
      set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
      include("${PROJECT_ROOT}/cmake/ffi-gen-config.cmake")
      include_directories("${tvmFfiRoot()}/include")
      # Another target compiles the same source, with other flags.
      add_library(before SHARED EXCLUDE_FROM_ALL src/ops.cc)
      target_compile_definitions(before PRIVATE FACTOR=2 COUNT=long)
      add_library(ops SHARED src/ops.cc src/count.h)
      target_link_options(ops PRIVATE -Wall -Wextra -pedantic -Werror)
      target_compile_definitions(ops PRIVATE FACTOR=2 COUNT=int)
      ffi_gen_add_sdk(ops_sdk TARGET ops OUT "my sdk")`,
  });
  const build = () => runOrThrow("cmake", ["--build", "out é"], { cwd });
  const folder = join(cwd, "out é/my sdk");
  await runOrThrow("cmake", ["-B", "out é", "-G", tool], { cwd });

  expect(await build()).toContain(STEP);
  expect(readFiles(folder)["api.ts"]).toContain(NARROW);
  expect(readFiles(folder)["bindings.ts"]).toContain('"../libops.so"');
  expect(await build()).not.toContain(STEP);
  cpSync(folder, join(cwd, "out é/first sdk"), { recursive: true });
  const call = (sdk: string) =>
    run(process.execPath, ["-e", `import("./out é/${sdk}/index.js").then((m) => m.twice(1))`], {
      cwd,
    });
  expect(await call("first sdk")).toMatchObject({ status: 0 });

  utimesSync(join(cwd, "src/width.h"), new Date(), new Date());
  expect(await build()).toContain("my sdk is up to date");
  expect(await build()).not.toContain(STEP);

  rmSync(folder, { recursive: true });
  expect(await build()).toContain("Generated my sdk");

  writeFiles(cwd, WIDER_COUNT);
  rmSync(join(cwd, "src/width.h"));
  await build();
  expect(readFiles(folder)["api.ts"]).toContain(WIDE);
  expect(await call("my sdk")).toMatchObject({ status: 0 });
  expect((await call("first sdk")).stderr).toContain("interface of twice has changed");
});
