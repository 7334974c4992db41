import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import {
  findClangFormat,
  findCuda,
  findHostCompiler,
  findLibclang,
  findNvcc,
  findTvmFfi,
  planReading,
  reportToolchain,
} from "../../generator/toolchain/index.js";
import { temporaryFolder } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";

afterEach(() => vi.unstubAllEnvs());

/** Empty files laid out as an installation: a search looks only at names. */
function layout(...paths) {
  const root = temporaryFolder(Object.fromEntries(paths.map((path) => [path, ""])));
  for (const path of paths) chmodSync(join(root, path), 0o755);
  return root;
}

test("FFI_GEN_LIBCLANG names a file or a folder", () => {
  const root = layout(
    "lib/libclang.so.20.1",
    "lib/libclang.so.100.1",
    "lib/clang/20/include/stddef.h",
    "lib/clang/100/include/stddef.h",
  );
  vi.stubEnv("FFI_GEN_LIBCLANG", root);
  expect(findLibclang()).toEqual({
    library: join(root, "lib/libclang.so.100.1"),
    resourceDirectory: join(root, "lib/clang/100"),
    version: 100,
  });
  vi.stubEnv("FFI_GEN_LIBCLANG", join(root, "lib/libclang.so.20.1"));
  expect(findLibclang().resourceDirectory).toBe(join(root, "lib/clang/20"));
});

test("conda's libclang.so.13 takes its version from its headers", () => {
  const root = layout(
    "lib/libclang.so.13",
    "lib/libclang-cpp.so.21.1",
    "lib/clang/21/include/stddef.h",
  );
  vi.stubEnv("FFI_GEN_LIBCLANG", undefined);
  vi.stubEnv("VIRTUAL_ENV", root);
  expect(findLibclang()).toMatchObject({ library: join(root, "lib/libclang.so.13"), version: 21 });
});

test("says why each libclang will not do, and tries nothing beyond the variable", () => {
  vi.stubEnv("FFI_GEN_LIBCLANG", layout("libclang.so.14", "libclang.so.99"));
  expect(findLibclang).toThrow(
    /\(FFI_GEN_LIBCLANG\).*lib\/clang\/99\/include, are missing.*version 14 is too old.*apt install/s,
  );
});

test("finds TVM-FFI, or lists the places and the remedy", () => {
  expect(findTvmFfi().includeDirectories).toEqual([join(tvmFfiRoot(), "include")]);
  vi.stubEnv("FFI_GEN_TVM_FFI_DIR", "/no/such");
  expect(findTvmFfi).toThrow(/\/no\/such \(FFI_GEN_TVM_FFI_DIR\).*pip install apache-tvm-ffi/s);
  expect(reportToolchain().tvmFfi.found).toBeUndefined();
});

test("needs no installed TVM-FFI when the include path has one", () => {
  const includeDirectories = [join(tvmFfiRoot(), "include")];
  vi.stubEnv("FFI_GEN_TVM_FFI_DIR", "/no/such");
  const plan = (folders) =>
    planReading(["/a.cc"], { includeDirectories: folders, defines: [], flags: [] });
  expect(plan(includeDirectories).units[0]?.arguments).toContain(includeDirectories[0]);
  expect(() => plan([])).toThrow(/TVM-FFI not found/);
});

const SITE = "lib/python3.12/site-packages/nvidia";

test.each([
  ["CUDA_HOME", "", ""],
  ["CUDA_PATH", "targets/x86_64-linux", "targets/x86_64-linux"],
  ["VIRTUAL_ENV", `${SITE}/cu13`, `${SITE}/cu13`],
  ["VIRTUAL_ENV", `${SITE}/cuda_runtime`, `${SITE}/cuda_nvcc`],
])("finds CUDA under %s in '%s'", (variable, runtime, compiler) => {
  const root = layout(
    join(runtime, "include/cuda_runtime.h"),
    join(compiler, "include/crt/host_config.h"),
  );
  for (const name of ["CUDA_HOME", "CUDA_PATH", "CUDACXX", "PATH"]) vi.stubEnv(name, undefined);
  vi.stubEnv(variable, root);
  expect(findCuda()?.root).toBe(join(root, runtime));
  expect(findCuda()?.includeDirectories).toContain(join(root, compiler, "include"));
});

test("finds the toolkit of the nvcc on PATH", () => {
  const root = layout("bin/nvcc", "include/cuda_runtime.h", "include/crt/host_config.h");
  for (const name of ["CUDA_HOME", "CUDA_PATH", "CUDACXX"]) vi.stubEnv(name, undefined);
  vi.stubEnv("PATH", join(root, "bin"));
  expect([findCuda()?.root, findNvcc()]).toEqual([root, join(root, "bin/nvcc")]);
});

test("finds programs by versioned names, and behind a launcher in CXX", () => {
  const bin = layout("g++-13");
  vi.stubEnv("PATH", bin);
  vi.stubEnv("CXX", "ccache g++-13 -m64");
  expect(dirname(findHostCompiler())).toBe(bin);
  vi.stubEnv("CXX", "no-such++");
  expect(findHostCompiler).toThrow(/no-such\+\+ \(CXX\)/);
});

test("passes over a clang-format that is too old", () => {
  const bin = layout("clang-format", "clang-format-9", "clang-format-21", "clang-format-diff-22");
  const versions = { "clang-format": 14, "clang-format-9": 9, "clang-format-21": 21 };
  for (const [name, version] of Object.entries(versions)) {
    writeFileSync(join(bin, name), `#!/bin/sh\necho Debian clang-format version ${version}.0.6\n`);
  }
  vi.stubEnv("PATH", bin);
  expect(findClangFormat()).toBe(join(bin, "clang-format-21"));
});

test("each file gets its language and a standard that fits it", () => {
  const { units } = planReading(["/a.cc", "/a.cu", "/a.c"], {
    includeDirectories: [],
    defines: [],
    flags: ["-std=c++20"],
  });
  expect(
    units.map((unit) => [unit.language, unit.arguments.find((word) => word.startsWith("-std="))]),
  ).toEqual([
    ["c++", "-std=c++20"],
    ["cuda", "-std=c++20"],
    ["c", "-std=gnu17"],
  ]);
});
