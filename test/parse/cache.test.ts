import {
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { PROJECT_ROOT } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";
import { C_API, exporting, header, project, when } from "./project.js";

afterEach(() => vi.unstubAllEnvs());

const named = `#include "common.h"\n#include <sub/name.h>\n#ifdef NEW\n${exporting("new")}#else\n${exporting("old")}#endif\n`;
const pair = () =>
  project({
    "include/common.h": header("#include <inner.h>"),
    "include/inner.h": "#pragma once\n",
    "include/sub/name.h": "",
    "a.cc": named,
    "b.cc": `#include "common.h"\n${exporting("b")}`,
  });

test("parses only what changed, by content and not by time", async () => {
  const { read, write, path } = pair();
  const cold = await read();
  expect(cold.statistics).toMatchObject({ parsed: 2, precompiled: 2, headersBuilt: 1 });
  expect(cold.dependencies).toEqual(
    expect.arrayContaining([path("a.cc"), path("include/inner.h")]),
  );

  write({ "a.cc": named.replace("#ifdef", "#ifndef") });
  expect(await read()).toMatchObject({
    names: ["b", "new"],
    statistics: { parsed: 1, precompiled: 1, headersBuilt: 0 },
  });

  write({ "a.cc": named });
  utimesSync(path("include/inner.h"), 1, 1);
  expect(await read()).toMatchObject({ fingerprint: cold.fingerprint, statistics: { parsed: 0 } });
  expect(await read({ defines: ["NEW"] })).toMatchObject({ names: ["b", "new"] });
});

test("a precompiled header is built again once one of its files is touched", async () => {
  const { read, write, path } = pair();
  await read();
  utimesSync(path("include/inner.h"), 1, 1);
  write({ "a.cc": `${named}\n`, "b.cc": `#include "common.h"\n${exporting("c")}` });
  expect(await read()).toMatchObject({
    names: ["c", "old"],
    statistics: { parsed: 2, precompiled: 2, headersBuilt: 1 },
  });
});

test.each([
  ["a header's text", { "include/sub/name.h": "#define NEW\n" }],
  ["the text of a precompiled header", { "include/inner.h": "#define NEW \n" }],
  ["a header earlier on the include path", { "first/sub/name.h": "#define NEW\n" }],
  ["one that hides a precompiled header", { "first/inner.h": "#define NEW\n" }],
  ["a header beside the source", { "common.h": `${C_API}#define NEW\n` }],
  [
    "one that hides a standard header",
    { "first/stdint.h": "#include_next <stdint.h>\n#define NEW\n" },
  ],
])("notices %s", async (_, change) => {
  const { read, write } = pair();
  expect((await read()).names).toEqual(["b", "old"]);
  write(change);
  expect((await read()).names).toEqual(["b", "new"]);
});

test("notices a header that was missing, and one that was only asked about", async () => {
  const { read, write, path } = project({
    "a.cc": `${C_API}#include <late.h>\n#if __has_include(<extra.h>)\n${exporting("extra")}#endif\n`,
  });
  const missing = await read();
  expect(missing.diagnostics[0]?.message).toContain("late.h");
  expect(missing.watchPaths).toContain(path("include"));
  write({ "include/late.h": "" });
  expect(await read()).toMatchObject({ diagnostics: [], names: [] });
  write({ "include/extra.h": "" });
  expect((await read()).names).toEqual(["extra"]);
  rmSync(path("include/extra.h"));
  expect((await read()).names).toEqual([]);
});

const ifFound = (test) => when(test, "found");

test.each([
  ["a macro for the name", `#define NAME <extra.h>\n${ifFound("__has_include(NAME)")}`],
  ["a macro for the test", `#define HAS(x) __has_include(x)\n${ifFound("HAS(<extra.h>)")}`],
  [
    "a name made by ## and #",
    `#define STR(x) #x\n#define NAME(a, b) STR(a##b.h)\n${ifFound("__has_include(NAME(ex, tra))")}`,
  ],
  ["a macro of the command line", ifFound("HAS_EXTRA")],
])("notices a header that __has_include asks about through %s", async (_, text) => {
  const defines = text.includes("HAS_EXTRA") ? ["HAS_EXTRA=__has_include(<extra.h>)"] : [];
  const { read, write } = project({ "a.cc": C_API + text }, { defines });
  expect((await read()).names).toEqual([]);
  expect((await read()).statistics.parsed).toBe(0);
  write({ "include/extra.h": "" });
  expect((await read()).names).toEqual(["found"]);
});

test("follows symbolic links as the preprocessor does", async () => {
  const { read, write, path } = project({
    "a.cc": `${C_API}#include "link/../name.h"
#if __has_include("dangling.h")\n${exporting("dangling")}#endif
#if __has_include("link/../late.h")\n${exporting("late")}#endif\n`,
    "name.h": exporting("lexical"),
    "one/inner/keep": "",
    "one/name.h": exporting("one"),
    "two/inner/keep": "",
    "two/name.h": exporting("two"),
  });
  symlinkSync(path("one/inner"), path("link"));
  symlinkSync(path("elsewhere/target.h"), path("dangling.h"));
  const names = async () => (await read()).names.join();
  expect(await names()).toBe("one");
  write({ "one/name.h": exporting("edited") });
  expect(await names()).toBe("edited");
  rmSync(path("link"));
  symlinkSync(path("two/inner"), path("link"));
  expect(await names()).toBe("two");
  write({ "two/late.h": "" });
  expect(await names()).toBe("late,two");
  write({ "elsewhere/target.h": "" });
  expect(await names()).toBe("dangling,late,two");
});

test.each([/\.entry$/, /\.pch$/])("rebuilds when files like %s are damaged", async (pattern) => {
  const { read, write, path } = pair();
  await read();
  const victims = readdirSync(path("cache")).filter((name) => pattern.test(name));
  for (const file of victims.map((name) => join(path("cache"), name))) {
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0x31, bytes.length >> 1, (bytes.length >> 1) + 4));
  }
  write({
    "include/sub/name.h": "#define NEW\n",
    "b.cc": `#include "common.h"\n${exporting("c")}`,
  });
  expect(await read()).toMatchObject({
    names: ["c", "new"],
    statistics: { precompiled: 2, headersBuilt: 1 },
  });
});

test("stays within its size, and deletes only its own files", async () => {
  vi.stubEnv("FFI_GEN_MAX_CACHE_MIB", "0.1");
  const { read, write, path } = pair();
  write({ "cache/notes.txt": "mine" });
  await read();
  const sizes = readdirSync(path("cache")).map((name) => statSync(join(path("cache"), name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(0.1 * 2 ** 20);
  expect(readFileSync(path("cache/notes.txt"), "utf8")).toBe("mine");
  expect((await read()).names).toEqual(["b", "old"]);
});

test("concurrent runs agree, and leave a cache that serves", async () => {
  const { read } = pair();
  const runs = await Promise.all([read(), read({ jobs: 2 }), read()]);
  expect(new Set(runs.map(({ fingerprint }) => fingerprint)).size).toBe(1);
  expect(await read()).toMatchObject({ names: ["b", "old"], statistics: { parsed: 0 } });
});

test("works without a cache, and with one that cannot be written", async () => {
  const { read, path } = pair();
  const expected = { names: ["b", "old"], statistics: { precompiled: 2 } };
  expect(await read({ cacheDirectory: path("a.cc/cache") })).toMatchObject(expected);
  expect(await read({ cache: false })).toMatchObject(expected);
  expect(readdirSync(path("."))).not.toContain("cache");
});

test("a run with nothing changed loads no addon and starts no process", async () => {
  const { path, options } = pair();
  const script = `
    const { readSources } = await import(${JSON.stringify(join(PROJECT_ROOT, "dist/frontend/cpp/parse/index.js"))});
    const { bindings } = await readSources([${JSON.stringify(path("b.cc"))}], ${JSON.stringify({ ...options, cacheDirectory: undefined })});
    const spawns = process.moduleLoadList.includes("NativeModule child_process");
    console.log(bindings.functions[0].name, spawns, /koffi/.test(process.report.getReport().sharedObjects));`;
  const run = () =>
    runOrThrow(process.execPath, ["--input-type=module", "-e", script], {
      env: { FFI_GEN_CACHE_DIR: path("own") },
    });
  expect(await run()).toBe("b true false\n");
  expect(await run()).toBe("b false false\n");
  expect(readdirSync(path("own"))).not.toEqual([]);
});

test("under watch even one file's includes are precompiled", async () => {
  const { read, write } = project(
    { "a.h": header(), "a.cc": `#include "a.h"\n${exporting("one")}` },
    { watch: true },
  );
  await read();
  write({ "a.cc": `#include "a.h"\n${exporting("two")}` });
  expect(await read()).toMatchObject({
    names: ["two"],
    statistics: { precompiled: 1, headersBuilt: 0 },
  });
});
