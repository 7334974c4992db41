import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readEachSource, readSources } from "../../generator/frontend/cpp/parse/index.js";
import { tvmFfiRoot } from "../support/paths.js";
import { C_API, exporting, header, project } from "./project.js";

/** Headers whose meaning depends on their order, their number and what is defined before them. */
const HEADERS = {
  "traits.h": header("template <class T> struct IndexOf { using type = int32_t; };"),
  "wide.h": header(
    '#include "traits.h"\ntemplate <class T> struct IndexOf<T*> { using type = int64_t; };',
  ),
  "index.h": header('#include "traits.h"\n#define HAS_INDEX\nusing Index = IndexOf<float*>::type;'),
  "one.h": header("#undef LAST\n#define LAST 1"),
  "two.h": header("#undef LAST\n#define LAST 2"),
  "paste.h": header(
    "#define JOIN(a, b) a##b\n#if JOIN(LA, ST) == 2\n#define PASTED 1\n#endif\nenum { kCount = __COUNTER__ };",
  ),
  "toggle.h": "#ifdef TOGGLED\n#undef TOGGLED\n#else\n#define TOGGLED 1\n#endif\n",
  "push.h": '#pragma push_macro("LAST")\n#undef LAST\n#define LAST 3\n',
  "pop.h": '#pragma pop_macro("LAST")\n',
  "gcc.h": header("#if __GNUC__ > 4\n#define MODERN 1\n#endif"),
  "registers.h": header(exporting("shared").replace("int ", "inline int ")),
};
const OTHER_LINES = [
  "// A comment.",
  "/** Documents nothing. */",
  "#undef LAST",
  "#define TOGGLED 1",
];

/** Exports functions whose names show the types and macros that the headers left. */
const SHOW_STATE = `${C_API}
#define NAME2(a, b, c, d, e) __tvm_ffi_state_##a##_##b##_##c##_##d##_##e
#define NAME(...) NAME2(__VA_ARGS__)
extern "C" int NAME(LAST, PASTED, TOGGLED, MODERN, __COUNTER__)(void*, const TVMFFIAny*, int, TVMFFIAny*) { return 0; }
#ifdef HAS_INDEX
static_assert(sizeof(Index) == 4, "wide");
#endif
`;

test("a file's result is that of its own plain parse, whatever else is in the run", async () => {
  const line = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.constantFrom(...Object.keys(HEADERS)).map((name) => `#include "${name}"`),
    },
    fc.constantFrom(...OTHER_LINES),
  );
  const lines = fc.array(line, { maxLength: 4 });
  const run = fc.record({
    start: fc.array(line, { minLength: 1, maxLength: 4 }),
    files: fc.array(fc.tuple(fc.boolean(), lines), { minLength: 5, maxLength: 7 }),
    jobs: fc.integer({ min: 1, max: 2 }),
    reversed: fc.boolean(),
  });
  const comparable = (results) =>
    [...results].map(([file, { bindings, diagnostics }]) => [file, bindings, diagnostics]);
  let precompiled = 0;
  await fc.assert(
    fc.asyncProperty(run, async ({ start, files, jobs, reversed }) => {
      const texts = files.map(([shares, own], index) => [
        `${index}.cc`,
        [...(shares || index < 2 ? start : []), ...own, SHOW_STATE].join("\n"),
      ]);
      const { path, options } = project(
        { ...HEADERS, ...Object.fromEntries(texts) },
        { cache: false },
      );
      const paths = texts.map(([name]) => path(name));
      const together = await readEachSource(reversed ? paths.toReversed() : paths, {
        ...options,
        jobs,
      });
      const plain = await readEachSource(paths, { ...options, precompile: false });
      expect(comparable(together)).toEqual(comparable(plain));
      precompiled += together.get(paths[0])!.statistics.precompiled;
    }),
    { seed: 11, numRuns: 10 },
  );
  expect(precompiled).toBeGreaterThan(15);
});

test.each([
  ["a header without a guard is read once", ["toggle.h"], "", "state_LAST_PASTED_1_MODERN_0"],
  [
    "a pushed macro comes back",
    ["one.h", "push.h"],
    '#pragma pop_macro("LAST")',
    "state_1_PASTED_TOGGLED_MODERN_0",
  ],
  ["the counter goes on", ["two.h", "paste.h"], "", "state_2_1_TOGGLED_MODERN_1"],
])("after shared includes, %s", async (_, headers, then, name) => {
  const text = [
    ...headers.map((each) => `#include "${each}"`),
    then,
    "#define END",
    SHOW_STATE,
  ].join("\n");
  const { path, options } = project({ ...HEADERS, "a.cc": text, "b.cc": text });
  const results = await readEachSource([path("a.cc"), path("b.cc")], options);
  expect(results.get(path("b.cc"))).toMatchObject({
    bindings: { functions: [{ name }] },
    statistics: { headersBuilt: 1 },
  });
});

test("equal lines in two folders are not shared, since they name other files", async () => {
  const { read } = project({
    "x/own.h": header(`#define NAME __tvm_ffi_x`),
    "y/own.h": header(`#define NAME __tvm_ffi_y`),
    "x/a.cc": `#include "own.h"\n${exporting("").replace("__tvm_ffi_", "NAME")}`,
    "y/a.cc": `#include "own.h"\n${exporting("").replace("__tvm_ffi_", "NAME")}`,
  });
  expect(await read()).toMatchObject({ names: ["x", "y"], statistics: { precompiled: 0 } });
});

test("a named header is included first, precompiled or not", async () => {
  const source = (name) => `#include "${name}.h"\n#if SEEN\n${exporting(name)}#endif\n`;
  const own = "#ifdef FIRST\n#define SEEN 1\n#endif\n";
  const { read, path } = project({
    "include/all.h": header("#define FIRST"),
    ...{ "a.h": own, "b.h": own, "a.cc": source("a"), "b.cc": source("b") },
  });
  for (const precompiledHeader of [path("include/all.h"), "all.h"]) {
    expect(await read({ precompiledHeader })).toMatchObject({
      names: ["a", "b"],
      statistics: { precompiled: 2, headersBuilt: 1 },
    });
  }
  const plain = await read({ precompiledHeader: "all.h", precompile: false, cache: false });
  expect(plain).toMatchObject({ names: ["a", "b"], statistics: { precompiled: 0 } });
  const missing = await read({ precompiledHeader: "gone.h" });
  expect(missing.diagnostics[0]?.message).toContain("'gone.h' file not found");
});

test("TVM-FFI's own sources give the same result with a named header as without", async () => {
  const folder = join(tvmFfiRoot(), "src/ffi");
  const names = readdirSync(folder).filter((name) => /^(container|dtype|tensor)\.cc$/.test(name));
  const files = [...names, "testing/testing.cc"].map((name) => join(folder, name));
  const options = { includeDirectories: [], defines: [], flags: [], cache: false, jobs: 1 };
  const fast = await readSources(files, { ...options, precompiledHeader: "tvm/ffi/tvm_ffi.h" });
  const plain = await readSources(files, { ...options, precompile: false });
  expect([fast.statistics.precompiled, plain.statistics.precompiled]).toEqual([4, 0]);
  expect(fast.bindings.functions.length).toBeGreaterThan(70);
  expect(fast.bindings).toEqual(plain.bindings);
  expect(fast.diagnostics).toEqual(plain.diagnostics);
});
