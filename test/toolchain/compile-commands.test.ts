import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../generator/model/diagnostic.js";
import { findNvcc, loadCompileCommands } from "../../generator/toolchain/index.js";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { C_API, project, when } from "../parse/project.js";
import { temporaryFolder, writeFiles } from "../support/folders.js";
import { cudaRoot, tvmFfiRoot } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";

const NAME = "compile_commands.json";
const load = (contents) => loadCompileCommands(temporaryFolder({ [NAME]: contents }));
const entry = (file, flag) => ({ directory: "/p/build", file, command: `c++ ${flag} -c ${file}` });
const clean = JSON.stringify([entry("../é.cc", "-I../inc")], null, 2);

test.each([
  ["as it is", clean],
  ["with a comment and a trailing comma", `// mine\n${clean.replace(/]$/, ",]")}`],
  ["with a BOM and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
  ["as UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le")],
  ["as big-endian UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le").swap16()],
  [
    "with arguments",
    JSON.stringify([{ directory: "/p", file: "é.cc", arguments: ["c++", "-I", "inc"] }]),
  ],
])("reads a database saved %s", (_, contents) => {
  const database = load(contents);
  expect(database.files).toEqual(["/p/é.cc"]);
  expect(database.commandFor("/p/é.cc")?.arguments).toEqual(["-I", "/p/inc"]);
});

test("a file that is not listed borrows from its nearest neighbour of the same language", () => {
  const database = load(
    JSON.stringify([
      entry("/p/a/x.cc", "-DA"),
      entry("/p/b/y.cc", "-DB"),
      entry("/p/c/z.cu", "-DC"),
    ]),
  );
  expect(database.commandFor("/p/b/deep/new.cc")?.arguments).toEqual(["-D", "B"]);
  expect(database.commandFor("/p/b/new.cu")?.arguments).toEqual(["-D", "C"]);
});

test("a file that targets compile with different flags takes the first, with a warning", () => {
  const commandWith = (...flags: string[]) =>
    load(JSON.stringify(flags.map((each) => entry("/p/a.cc", each)))).commandFor("/p/a.cc");
  expect(commandWith("-DNARROW", "-DWIDE")).toMatchObject({
    arguments: ["-D", "NARROW"],
    warning: { code: "ambiguous-flags", location: { file: "/p/a.cc" } },
  });
  expect(commandWith("-DWIDE -Dshared_EXPORTS -fPIC", "-DWIDE")?.warning).toBeUndefined();
});

test("under a unity build each source has its own target's flags, and borrowing is said", async () => {
  const source = (name) =>
    C_API + when("FIRST", `${name}_first`) + when("SECOND", `${name}_second`);
  const { path, read } = project({
    "a.cc": source("a"),
    "b.cc": source("b"),
    "unlisted/c.cc": "",
    "common.h": "",
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(demo CXX)
add_library(first OBJECT a.cc)
add_library(second OBJECT b.cc)
target_compile_definitions(first PRIVATE FIRST)
target_compile_definitions(second PRIVATE SECOND)
target_precompile_headers(second PRIVATE common.h)
`,
  });
  const settings = ["EXPORT_COMPILE_COMMANDS", "UNITY_BUILD", "CXX_COMPILER_WORKS"];
  const folders = ["-S", path("."), "-B", path("build")];
  await runOrThrow("cmake", [...folders, ...settings.map((name) => `-DCMAKE_${name}=ON`)]);
  const database = loadCompileCommands(path("build"));
  expect(database.files).toEqual([path("a.cc"), path("b.cc")]);
  expect(database.commandFor(path("b.cc"))?.namesPrecompiledHeader).toBe(true);
  expect(await read({ compileCommands: path("build") })).toMatchObject({
    names: ["a_first", "b_second"],
    diagnostics: [{ code: "borrowed-flags", location: { file: path("unlisted/c.cc") } }],
  });
});

test("finds a file that the build knows by another path", () => {
  const root = temporaryFolder({ "src/a.cc": "", "src/b.cc": "" });
  symlinkSync(join(root, "src"), join(root, "link"));
  const database = load(
    JSON.stringify(["a", "b"].map((name) => entry(join(root, `link/${name}.cc`), `-D${name}`))),
  );
  expect(database.commandFor(join(root, "src/b.cc"))?.arguments).toEqual(["-D", "b"]);
});

test.each([
  [Buffer.from(clean, "latin1"), /line 4 is not UTF-8 text.*Save the file as UTF-8/s],
  [Buffer.from(clean, "utf16le"), /line 1 is not UTF-8 text/],
  ["[{", /is not valid JSON/],
  ["{}", /must hold an array/],
  ['[{"file":"a.cc"}]', /no "command" string or "arguments" list of strings in entry 1/],
  ["[null]", /no "file" string in entry 1/],
])("rejects database %#", (text, message) => expect(() => load(text)).toThrow(message));

test("any database gives commands or a clear error", () => {
  const folder = temporaryFolder();
  const field = fc.oneof(
    fc.string({ unit: "binary-ascii" }),
    fc.array(fc.string()),
    fc.jsonValue(),
  );
  const entries = fc.array(
    fc.record(
      { file: field, directory: field, command: field, arguments: field },
      { requiredKeys: ["file"] },
    ),
    { maxLength: 2 },
  );
  fc.assert(
    fc.property(
      fc.oneof(
        entries.map((list) => JSON.stringify(list)),
        fc.json(),
        fc.uint8Array(),
      ),
      (contents) => {
        writeFiles(folder, { [NAME]: contents });
        try {
          const database = loadCompileCommands(folder);
          return database.files.every((file) => database.commandFor(file) !== undefined);
        } catch (error) {
          return error instanceof InputError;
        }
      },
    ),
    { seed: 3, numRuns: 1000 },
  );
});

test("what CMake writes for g++ and nvcc gives the same bindings as plain flags", async () => {
  const source = (name) => `#include <tvm/ffi/function.h>
#include <real.h>
static_assert(sizeof(TEXT) == 4);
real ${name}(COUNT count) { return count; }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(${name}, ${name});
`;
  const root = temporaryFolder({
    "my include/real.h": "using real = float;\n",
    "common.h": "#include <cstdint>\n",
    "host.cc": source("host"),
    "device.cu": `__global__ void kernel() {}\nvoid launch() { kernel<<<1, 1>>>(); }\n${source("device")}`,
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(demo CXX CUDA)
add_library(demo OBJECT host.cc device.cu)
target_compile_features(demo PRIVATE cxx_std_17)
target_include_directories(demo PRIVATE "my include")
target_include_directories(demo SYSTEM PRIVATE "${tvmFfiRoot()}/include")
target_compile_definitions(demo PRIVATE COUNT=int16_t [[TEXT="a b"]])
target_precompile_headers(demo PRIVATE $<$<COMPILE_LANGUAGE:CXX>:\${CMAKE_SOURCE_DIR}/common.h>)
target_compile_options(demo PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-Werror -Wlogical-op -fno-gnu-unique>
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -Xcompiler=-Wall,-fPIC --use_fast_math>)
`,
  });
  const settings = [
    "EXPORT_COMPILE_COMMANDS=ON",
    `CUDA_COMPILER=${findNvcc()}`,
    "CUDA_ARCHITECTURES=90",
    `CUDA_FLAGS=-L${cudaRoot()}/lib`,
    "CUDA_COMPILER_WORKS=ON",
  ];
  await runOrThrow("cmake", [
    "-S",
    root,
    "-B",
    join(root, "build"),
    ...settings.map((setting) => `-DCMAKE_${setting}`),
  ]);

  const files = [join(root, "host.cc"), join(root, "device.cu")];
  const none = { includeDirectories: [], defines: [], flags: [], cache: false, jobs: 1 };
  const fromCMake = await readSources(files, {
    ...none,
    compileCommands: join(root, "build", NAME),
  });
  const plain = await readSources(files, {
    ...none,
    includeDirectories: [join(root, "my include")],
    defines: ["COUNT=int16_t", 'TEXT="a b"'],
  });
  expect(fromCMake.diagnostics).toEqual([]);
  expect(fromCMake.bindings.functions.map(({ name }) => name)).toEqual(["device", "host"]);
  expect(fromCMake.bindings).toEqual(plain.bindings);
  expect(fromCMake.dependencies).toContain(join(root, "build", NAME));
});
