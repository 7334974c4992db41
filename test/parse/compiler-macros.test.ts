import { chmodSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { readEachSource } from "../../generator/frontend/cpp/parse/index.js";
import { findHostCompiler, findTvmFfi } from "../../generator/toolchain/index.js";
import { runOrThrow } from "../support/processes.js";
import { C_API, exporting, header, project, when } from "./project.js";

afterEach(() => vi.unstubAllEnvs());

/** The exports that the compiler's own preprocessor leaves. */
async function compilersNames(file: string, flags: string[]): Promise<string[]> {
  const include = `-I${findTvmFfi().includeDirectories[0]}`;
  const args = ["-std=c++17", "-E", "-P", "-w", include, ...flags, file];
  const text = await runOrThrow(findHostCompiler(), args);
  return [...new Set([...text.matchAll(/int __tvm_ffi_(\w+)/g)].map(([, name]) => name))].sort();
}

const CONDITIONS = [
  "if __GNUC__ >= 8",
  "ifdef __clang__",
  "ifndef __clang__",
  "if defined(__OPTIMIZE__)",
  "if __GNUC_PREREQ(8, 0)",
  "if __has_builtin(__builtin_assume)",
  "if __has_attribute(noipa) /* spans\n lines */",
  "if __has_include(<__stddef_max_align_t.h>)",
  "if MODERN && \\\n  1",
  "ifdef __has_feature",
  "ifdef __SIZEOF_FLOAT80__ // it's GCC's",
  "if 0",
];

test("random conditionals take the branches that the compiler takes", async () => {
  const condition = fc.constantFrom(...CONDITIONS);
  const filler = [
    "",
    "// A comment.",
    "/*\n#else\n*/",
    "#pragma GCC diagnostic push",
    'static_assert(R"(\n#endif\n)"[0]);',
  ];
  const { block } = fc.letrec((tie) => ({
    block: fc.array(tie("item"), { maxLength: 3 }).map((items) => items.join("\n")),
    item: fc.oneof(
      { maxDepth: 3 },
      fc.constant("EXPORT"),
      fc.constantFrom(...filler),
      tie("conditional"),
      tie("conditional"),
    ),
    conditional: fc
      .tuple(
        condition,
        tie("block"),
        fc.option(
          fc.tuple(
            condition.filter((each) => each.startsWith("if ")),
            tie("block"),
          ),
          { freq: 2 },
        ),
        fc.option(tie("block"), { freq: 2 }),
      )
      .map(([first, then, second, last]) =>
        [
          `#${first}`,
          then,
          ...(second ? [`#el${second[0]}`, second[1]] : []),
          ...(last === null ? [] : ["# else", last]),
          "#endif",
        ].join("\n"),
      ),
  }));
  const files = Object.fromEntries(
    fc
      .sample(fc.array(block, { minLength: 12, maxLength: 12 }), { seed: 12, numRuns: 6 })
      .map((blocks, index) => {
        let count = 0;
        const body = blocks.join("\n").replaceAll("EXPORT", () => exporting(`f${count++}`));
        const text = `#include "config.h"\n${body}\n`;
        return [`${index}.cc`, index % 2 ? text.replaceAll("\n", "\r\n") : text];
      }),
  );
  const { path, options } = project(
    { ...files, "config.h": header("#define MODERN (__GNUC__ > 4)") },
    { flags: ["-O2"] },
  );
  const results = await readEachSource(Object.keys(files).map(path), options);
  let exports = 0;
  for (const [file, { bindings, diagnostics, statistics }] of results) {
    expect(diagnostics).toEqual([]);
    expect(statistics.precompiled).toBe(6);
    expect(bindings.functions.map(({ name }) => name).sort()).toEqual(
      await compilersNames(file, ["-O2"]),
    );
    exports += bindings.functions.length;
  }
  expect(exports).toBeGreaterThan(20);
});

test("headers, values and a file that is included twice follow the compiler too", async () => {
  const { read, path } = project({
    "system/index.h":
      "#ifndef INDEX_H\n#define INDEX_H\n#if __has_attribute(noipa)\n#define GCC 1\n#endif\n#endif\n",
    "twice.inc": `#if TURN == 2 && !defined(__clang__)\n${exporting("second")}#endif\n`,
    "a.cc": `${C_API}#include <index.h>\n#include <index.h>
#define TURN 1\n#include "twice.inc"\n#undef TURN\n#define TURN 2\n#include "twice.inc"
${when("GCC", "gcc")}
#define NAME2(version) __tvm_ffi_v##version
#define NAME(version) NAME2(version)
${exporting("").replace("__tvm_ffi_", "NAME(__GNUC__)")}`,
  });
  const flags = ["-isystem", path("system")];
  const { names, diagnostics } = await read({ flags });
  expect(diagnostics).toEqual([]);
  expect(names).toEqual(await compilersNames(path("a.cc"), flags));
  expect(names.length).toBeGreaterThan(0);
});

/** A compiler of its own, whose macros no other has. */
function withOwnCompiler(files) {
  const sources = project({
    ...files,
    "bin/own-g++": `#!/bin/sh\nexec ${findHostCompiler()} -D__OWN__ "$@"\n`,
  });
  chmodSync(sources.path("bin/own-g++"), 0o755);
  return { ...sources, compiler: sources.path("bin/own-g++") };
}

test("the compiler is the command's, then the database's, then CXX", async () => {
  const { read, write, path, compiler } = withOwnCompiler({
    "a.cc": C_API + when("defined(__OWN__)", "own") + when("defined(__OPTIMIZE__)", "optimised"),
  });
  expect((await read()).names).toEqual([]);
  const command = `ccache ${compiler} -O2 -c a.cc`;
  write({
    "compile_commands.json": JSON.stringify([{ directory: path("."), file: "a.cc", command }]),
  });
  const compileCommands = join(path("."), "compile_commands.json");
  expect((await read({ compileCommands })).names).toEqual(["optimised", "own"]);
  const commands = { [path("a.cc")]: [findHostCompiler(), "-O1", "-c", path("a.cc")] };
  expect((await read({ compileCommands, commands })).names).toEqual(["optimised"]);
  vi.stubEnv("CXX", compiler);
  expect((await read()).names).toEqual(["own"]);
});

test("a branch that libclang cannot read is harmless, unless a binding depends on it", async () => {
  const branch = (clangs) =>
    `${C_API}#ifdef __OWN__\nusing Wide = __own_type;\n#else\n${clangs}#endif\n${exporting("f")}`;
  const { read, write, path, compiler } = withOwnCompiler({
    "a.cc": branch("#pragma clang diagnostic push\n"),
  });
  vi.stubEnv("CXX", compiler);
  expect(await read()).toMatchObject({ names: ["f"], diagnostics: [] });
  write({ "a.cc": branch(exporting("clangs")) });
  expect((await read()).diagnostics).toMatchObject([
    {
      severity: "error",
      location: { file: path("a.cc"), line: 3 },
      remedy: expect.stringContaining(`a branch that ${compiler} takes`),
    },
  ]);
});

test("a library that clang must read its own way does not keep the source from following", async () => {
  const { read, compiler } = withOwnCompiler({
    "include/library.h": "#ifdef __OWN__\n__own_type Helper();\n#endif\n",
    "a.cc": `${C_API}#include <library.h>\n${when("defined(__OWN__)", "own")}`,
    "b.cc": "static void Hint() {\n#ifdef __OWN__\n__own_builtin();\n#endif\n}\n",
  });
  vi.stubEnv("CXX", compiler);
  expect(await read()).toMatchObject({ names: ["own"], diagnostics: [] });
});

test("with no compiler to ask, only a binding that depends on its macros is an error", async () => {
  vi.stubEnv("CXX", "/no/such/g++");
  const harmless = `${C_API}#ifdef __clang__\n#pragma clang diagnostic push\n#endif\n${exporting("f")}`;
  const { read, write, path } = project({ "a.cc": harmless });
  expect(await read()).toMatchObject({ names: ["f"], diagnostics: [] });
  write({ "a.cc": C_API + when("__GNUC__ >= 8", "modern") });
  expect((await read()).diagnostics).toMatchObject([
    { severity: "error", code: "compiler-dependent", location: { file: path("a.cc"), line: 2 } },
  ]);
});

test("a toolchain without C++ headers is named as the cause", async () => {
  const { diagnostics } = await project({ "a.cc": "#include <vector>\n" }).read({
    flags: ["-nostdinc++"],
  });
  expect(diagnostics[0]?.message).toMatch(/'vector' file not found: .* no C\+\+ standard headers/);
});

test.each([
  ["an apostrophe in skipped text", `#if 0\ndon't\n#endif\n`, ""],
  ["two of them", `#if 0\ndon't\n#endif\n`, `#if 0\nit's\n#endif\n`],
  ["a line marker in a comment", `/*\n# 1 "b.h" 1\n*/\n`, ""],
  ["a line marker in a raw string", `auto text = R"(\n# 1 "b.h" 1\n)";\n`, ""],
  ["__COUNTER__ in a condition", "#if __COUNTER__ + 1 == __COUNTER__\n#endif\n", ""],
  [
    "_Pragma",
    '_Pragma("push_macro(\\"KEPT\\")")\n#undef KEPT\n_Pragma("pop_macro(\\"KEPT\\")")\n',
    "",
  ],
])("a file that only a full preprocessor reads follows it too: %s", async (_, before, after) => {
  const conditions = [when("KEPT && __GNUC__ >= 8", "kept"), when("__has_attribute(noipa)", "gcc")];
  const { read, path } = project({
    "a.cc": `${C_API}#define KEPT 1\n${before}${conditions.join("")}${after}${exporting("f")}`,
  });
  const { names, diagnostics } = await read();
  expect(diagnostics).toEqual([]);
  expect(names).toEqual(await compilersNames(path("a.cc"), []));
});

test("a command without -std has the GNU dialect, and a missing clang has clang's macros", async () => {
  const { read, path } = project({
    "a.cc": C_API + when("linux", "gnu") + when("__clang__ && __OPTIMIZE__", "clang"),
  });
  const namesWith = async (...command: string[]) =>
    (await read({ commands: { [path("a.cc")]: [...command, "-c", path("a.cc")] } })).names;
  expect(await namesWith("c++")).toEqual(["gnu"]);
  expect(await namesWith("/no/such/clang++", "-O2", "-std=c++17")).toEqual(["clang"]);
});

test("a function that only an unreadable branch defines costs no binding", async () => {
  const { read, compiler } = withOwnCompiler({
    "a.cc": `${C_API}#ifdef __OWN__\n__own_type wide;\nint Fast() { return 1; }\n#endif\n${exporting("f")}`,
  });
  vi.stubEnv("CXX", compiler);
  expect(await read()).toMatchObject({ names: ["f"], diagnostics: [] });
});

test("GCC's omp.h can be read", async () => {
  const { read } = project({ "a.cc": `${C_API}#include <omp.h>\n${when("_OPENMP", "parallel")}` });
  expect(await read({ flags: ["-fopenmp"] })).toMatchObject({
    names: ["parallel"],
    diagnostics: [],
  });
});

test("a symbol that -fvisibility hides is reported, and not declared", async () => {
  const shown = exporting("shown").replace("int", "TVM_FFI_DLL_EXPORT int");
  const { read } = project({ "a.cc": C_API + exporting("hidden") + shown });
  expect(await read({ flags: ["-fvisibility=hidden"] })).toMatchObject({
    names: ["shown"],
    diagnostics: [{ code: "hidden-symbol", subject: "hidden", location: { line: 2 } }],
  });
});
