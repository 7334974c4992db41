// C sources without TVM-FFI's headers, since those compile in a moment.
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryProject, writeFiles, type Files } from "../support/folders.js";
import { ffiGen, runOrThrow } from "../support/processes.js";

const edition = (name: string) => `#define EDITION "${name} edition"\n`;
const USE = "const char* edition = EDITION;\n";
const optional = (header: string) =>
  `#if __has_include(${header})\n${edition("new")}#else\n${edition("old")}#endif\n${USE}`;

interface Case {
  files: Files;
  args?: string[];
  prepare?(cwd: string): unknown;
  /** Returns variables for the second build, if that is the change. */
  change(cwd: string): unknown;
}

const CASES: Record<string, Case> = {
  "a header appears earlier on the path": {
    files: { "k.c": `#include "sub/e.h"\n${USE}`, "vendor/sub/e.h": edition("old") },
    args: ["-I", "local", "-I", "vendor"],
    change: (cwd) => writeFiles(cwd, { "local/sub/e.h": edition("new") }),
  },
  "CPATH changes": {
    files: { "k.c": optional("<e.h>"), "more/e.h": "" },
    change: (cwd) => ({ CPATH: join(cwd, "more") }),
  },
  "a header appears for __has_include": {
    files: { "k.c": optional('"e.h"') },
    change: (cwd) => writeFiles(cwd, { "e.h": "" }),
  },
  "a header appears for __has_include behind a macro": {
    files: { "k.c": `#define TEXT(name) #name\n${optional("TEXT(e.h)")}` },
    change: (cwd) => writeFiles(cwd, { "e.h": "" }),
  },
  "a header changes, but not its size or time": {
    files: { "k.c": `#include "e.h"\n${USE}`, "e.h": edition("old") },
    prepare: (cwd) => utimesSync(join(cwd, "e.h"), 1000, 1000),
    change(cwd) {
      writeFiles(cwd, { "e.h": edition("new") });
      utimesSync(join(cwd, "e.h"), 1000, 1000);
    },
  },
  "a link to a folder of headers leads elsewhere": {
    files: { "k.c": `#include "v/e.h"\n${USE}`, "1/e.h": edition("old"), "2/e.h": edition("new") },
    prepare: (cwd) => symlinkSync("1", join(cwd, "v")),
    change(cwd) {
      rmSync(join(cwd, "v"));
      symlinkSync("2", join(cwd, "v"));
    },
  },
  "a response file changes": {
    files: {
      "k.c": `#if NEW\n${edition("new")}#else\n${edition("old")}#endif\n${USE}`,
      flags: "-DNEW=0",
    },
    args: ["--", "@flags"],
    change: (cwd) => writeFiles(cwd, { flags: "-DNEW=1" }),
  },
  "a header of the precompiled header changes": {
    files: { "k.cc": USE, "all.h": '#include "e.h"\n', "e.h": edition("old") },
    args: ["--precompiled-header", "all.h"],
    change: (cwd) => writeFiles(cwd, { "e.h": edition("new") }),
  },
  "an archive appears earlier on the linker's path": {
    files: { "k.c": "extern const char* edition;\nconst char* get(void) { return edition; }\n" },
    args: ["--", "-Lfirst", "-Lsecond", "-lpart"],
    prepare: (cwd) => archive(cwd, "second", "old"),
    change: (cwd) => archive(cwd, "first", "new"),
  },
  "an archive changes": {
    files: { "k.c": "extern const char* edition;\nconst char* get(void) { return edition; }\n" },
    args: ["--", "-Lfirst", "-lpart"],
    prepare: (cwd) => archive(cwd, "first", "old"),
    change: (cwd) => archive(cwd, "first", "new"),
  },
};

async function archive(cwd: string, folder: string, name: string) {
  mkdirSync(join(cwd, folder), { recursive: true });
  writeFiles(cwd, { "part.c": edition(name) + USE });
  const script = `c++ -x c -fPIC -c part.c && ar rc ${folder}/libpart.a part.o`;
  await runOrThrow("sh", ["-c", script], { cwd });
}

// One project, since the SDK is then emitted only once.
const project = temporaryProject();

async function build(cwd: string, args: string[], env = {}) {
  const places = ["--lib", join(project, "libk.so"), "--out", join(project, "sdk")];
  const run = await ffiGen(["build", "k.*", "--no-verify", "--json", ...places, ...args], {
    cwd,
    env,
  });
  const result = JSON.parse(run.stdout);
  expect(result).toMatchObject({ ok: true });
  const [text] = /\w{3} edition/.exec(readFileSync(join(project, "libk.so"), "latin1")) ?? [];
  return { linked: result.built[0].linked, text };
}

test.each(Object.keys(CASES))("build follows when %s", async (name) => {
  const { files, args = [], prepare, change } = CASES[name]!;
  const cwd = temporaryProject(files);
  await prepare?.(cwd);
  expect(await build(cwd, args)).toEqual({ linked: true, text: "old edition" });
  expect((await build(cwd, args)).linked).toBe(false);
  const env = (await change(cwd)) ?? {};
  expect(await build(cwd, args, env)).toEqual({ linked: true, text: "new edition" });
});

test("a source that is saved while it compiles is compiled again", async () => {
  const cwd = temporaryProject({
    "k.c": edition("old") + USE,
    draft: edition("new") + USE,
    compiler: `#!/bin/bash
      c++ "$@" || exit
      case "$*" in *" -MD "*) [ ! -e draft ] || mv draft k.c ;; esac`,
  });
  chmodSync(join(cwd, "compiler"), 0o755);
  expect((await build(cwd, [], { CXX: join(cwd, "compiler") })).text).toBe("new edition");
});

test("--debug replaces the optimisation, and builds that meet take turns", async () => {
  const cwd = temporaryProject({
    "k.c": `#ifdef __OPTIMIZE__\n${edition("old")}#else\n${edition("new")}#endif\n${USE}`,
  });
  const builds = await Promise.all([1, 2].map(() => build(cwd, ["--debug", "--", "-O3"])));
  expect(builds.map(({ linked }) => linked).sort()).toEqual([false, true]);
  expect(builds.map(({ text }) => text)).toEqual(["new edition", "new edition"]);
  expect(readFileSync(join(project, "libk.so"), "latin1").includes(".debug_info")).toBe(true);
});
