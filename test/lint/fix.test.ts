import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { lintSources } from "../../generator/commands/lint/index.js";
import { readFiles, temporaryFolder } from "../support/folders.js";
import { COMMAND, run } from "../support/processes.js";

vi.setConfig({ testTimeout: 120_000 });

const FIXTURES = join(import.meta.dirname, "fixtures");
const RIVALS = '#include "rivals.h"\nusing namespace tvm::ffi;\nusing namespace tiles;\n';

function lint(folder, names, fix = true) {
  const options = { includeDirectories: [FIXTURES], defines: [], flags: [], cache: false, fix };
  return lintSources(
    names.map((name) => join(folder, name)),
    options,
  );
}

const summary = ({ diagnostics }) => diagnostics.map((d) => `${d.code}:${d.location?.line}`);
const bytesOf = (folder, name) => readFileSync(join(folder, name), "latin1");

test("without --fix, an ambiguous Tensor is an error that lists each candidate and its place", async () => {
  const source = `${RIVALS}using namespace graph;\nvoid Run(Tensor x);\n`;
  const folder = temporaryFolder({ "a.cc": source });
  const { diagnostics } = await lint(folder, ["a.cc"], false);
  expect(diagnostics).toMatchObject([{ severity: "error", location: { line: 5, column: 10 } }]);
  expect(
    diagnostics[0].notes.map((n) => `${n.message.match(/\S+::Tensor/)} ${n.location.file}`).sort(),
  ).toEqual([
    expect.stringMatching(/^graph::Tensor .*rivals\.h$/),
    expect.stringMatching(/^tiles::Tensor .*rivals\.h$/),
    expect.stringMatching(/^tvm::ffi::Tensor .*tensor\.h$/),
  ]);
  expect(bytesOf(folder, "a.cc")).toBe(source);
});

test("a fix changes only its lines, and keeps encoding, line ends, mode and links", async () => {
  const file = (...lines) =>
    `\xEF\xBB\xBF// caf\xE9\n${RIVALS}int   untouched( ) ;\n${lines.join("\n")}\n`.replaceAll(
      "\n",
      "\r\n",
    );
  const rest = ["  return   a.ndim()+b.ndim();", "}", "TVM_FFI_DLL_EXPORT_TYPED_FUNC(run,Run);"];
  const folder = temporaryFolder({
    ".clang-format": "BasedOnStyle: Google\nColumnLimit: 50\nDerivePointerAlignment: false\n",
    "real é.cc": Buffer.from(file("int Run(Tensor   a, const ::Tensor &b) {", ...rest), "latin1"),
  });
  chmodSync(join(folder, "real é.cc"), 0o750);
  symlinkSync("real é.cc", join(folder, "a.cc"));

  expect(await lint(folder, ["a.cc"])).toEqual({ diagnostics: [], fixed: [join(folder, "a.cc")] });
  expect(bytesOf(folder, "real é.cc")).toBe(
    file("int Run(tvm::ffi::Tensor a,", "        const tvm::ffi::Tensor& b) {", ...rest),
  );
  expect(statSync(join(folder, "real é.cc")).mode & 0o777).toBe(0o750);
  expect(lstatSync(join(folder, "a.cc")).isSymbolicLink()).toBe(true);
  expect(readdirSync(folder).sort()).toEqual([".clang-format", "a.cc", "real é.cc"]);
});

test("only the names with one right answer are qualified", async () => {
  const source = (name) => `#include "rivals.h"
using namespace tvm::ffi;
namespace kernels {
using namespace tiles;
int   Rank(${name} x) { return x.ndim(); }
int Layout(Tensor x) { return x.layout(); }
#define DECLARE(f) void f(Tensor x)
DECLARE(InMacro);
}
namespace compiler {
using namespace graph;
void Either(Tensor x);
}
namespace graph {
void Meant(Tensor x);
}
`;
  const folder = temporaryFolder({ "a.cc": `\uFEFF${source("Tensor")}` });
  const result = await lint(folder, ["a.cc"]);
  expect(readFileSync(join(folder, "a.cc"), "utf8")).toBe(`\uFEFF${source("tvm::ffi::Tensor")}`);
  expect(summary(result).sort()).toEqual([
    "ambiguous-name:12",
    "ambiguous-name:6",
    "ambiguous-name:8",
    "not-fixed:6",
    "not-fixed:8",
  ]);
  expect(result.diagnostics.at(-1).message).toContain("no member named 'layout'");
});

test("a header is fixed only where every file that includes it agrees", async () => {
  const folder = temporaryFolder({
    ".clang-format": "ColumnLimit: [",
    "own.h": "void Own(Tensor x);\n",
    "shared.h": "void Shared(Tensor x);\n",
    "a.cc": `${RIVALS}#include "own.h"\n#include "shared.h"\n`,
    "b.cc": 'struct Tensor;\n#include "shared.h"\n',
  });
  const result = await lint(folder, ["a.cc", "b.cc"]);
  expect(bytesOf(folder, "own.h")).toBe("void Own(tvm::ffi::Tensor x);\n");
  expect(bytesOf(folder, "shared.h")).toBe("void Shared(Tensor x);\n");
  expect(summary(result)).toEqual(["ambiguous-name:1", "format-failed:1"]);
});

test("a write that fails half way leaves the source whole", async () => {
  const source = `${RIVALS}void Run(Tensor x);\n${"// padding\n".repeat(20_000)}`;
  const folder = temporaryFolder({ "a.cc": source });
  const limited = ["-c", 'ulimit -f 100; exec "$@"', "sh", process.execPath, COMMAND];
  const args = ["lint", "a.cc", "--fix", "--no-cache", "-I", FIXTURES];
  const { status, stderr } = await run("bash", [...limited, ...args], { cwd: folder });
  expect(stderr).toContain("cannot write");
  expect(status).toBe(1);
  expect(bytesOf(folder, "a.cc")).toBe(source);
  expect(readdirSync(folder)).toEqual(["a.cc"]);
});

test("a kill leaves each source old or new, and the next run finishes", async () => {
  const source = (name) => `${RIVALS}void Run(${name} x);\n`;
  const [old, fixed] = [source("Tensor"), source("tvm::ffi::Tensor")];
  const folder = temporaryFolder({ "a.cc": old, "b.cc": old });
  const preload = ["--require", join(FIXTURES, "kill-at-step.cjs")];
  const fix = (killAt) =>
    run(process.execPath, [...preload, COMMAND, "lint", "a.cc", "b.cc", "--fix", "-I", FIXTURES], {
      cwd: folder,
      env: { KILL_AT: String(killAt) },
    });

  // Each file takes two steps. The third is half way through the bytes of the second file.
  expect((await fix(3)).signal).toBe("SIGKILL");
  expect(readFiles(folder)).toMatchObject({ "a.cc": fixed, "b.cc": old });
  expect(readdirSync(folder)).toHaveLength(3);
  // Now only that file is left, and the second step is its rename.
  expect((await fix(2)).signal).toBe("SIGKILL");
  expect(readFiles(folder)).toMatchObject({ "a.cc": fixed, "b.cc": old });

  expect((await fix(0)).status).toBe(0);
  expect(readFiles(folder)).toMatchObject({ "a.cc": fixed, "b.cc": fixed });
  // What the kills left has no source's extension, so no folder or glob takes it for one.
  expect(readdirSync(folder).filter((name) => !/\.\d+$/.test(name))).toEqual(["a.cc", "b.cc"]);
});

test("a fix removes what a killed run had staged, and no file with content of its own", async () => {
  const source = `${RIVALS}void Run(Tensor x);\n`;
  const folder = temporaryFolder({
    "a.cc": source,
    "a.cc.3141592653": "",
    "a.cc.20240101": RIVALS,
    "a.cc.1": "",
  });
  await lint(folder, ["a.cc"]);
  expect(readdirSync(folder).sort()).toEqual(["a.cc", "a.cc.1", "a.cc.20240101"]);
});
