import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { ffiGen } from "../support/processes.js";

const cwd = temporaryFolder({ "a.cc": "" });

test.each([
  ["genrate", 2, "Did you mean generate?"],
  ["generate a.cc", 2, "no output folder"],
  ["generate --out sdk", 2, "neither sources nor a library"],
  ["generate a.cc --out sdk --chek", 2, "Did you mean --check?"],
  ["generate a.cc --out sdk --check --watch", 2, "cannot be used with"],
  ["generate a.cc --watch", 2, "no output folder"],
  ["generate a.cc --out sdk -j 0", 2, "from 1 up"],
  ["generate a.cc --out sdk --package Bad/Name", 2, "npm package name"],
  ["generate a.cc --out sdk --bundle-libraries", 2, "needs a package"],
  ["generate a.cc --out sdk -- -DX --check", 2, "Put it before `--`."],
  ["generate a.cc --out sdk --lib ", 2, "an argument is empty"],
  ["verify a.cc", 2, "--lib"],
  ["lint", 2, "no sources"],
  ["generate b.cc --out sdk", 1, 'no source file matches "b.cc"'],
  ["generate a.cc --out sdk --config absent.json", 1, "it does not exist"],
  ["generate a.cc --out sdk -p absent", 1, "compilation database"],
  ["generate a.cc --out sdk -p .", 1, "compile_commands.json: it does not exist"],
  ["generate --lib a.cc --out sdk", 1, "a.cc"],
])("ffi-gen %s exits %i", async (line, status, message) => {
  const result = await ffiGen(line.split(" "), { cwd });
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/\n +at |internal error/);
  expect(readdirSync(cwd)).toEqual(["a.cc"]);
});

test("help is an answer when asked for, and a usage error otherwise", async () => {
  expect(await ffiGen(["--help"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("generate"),
  });
  expect(await ffiGen([])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("generate"),
  });
});

test("a usage error is JSON too", async () => {
  const { status, stdout } = await ffiGen(["inspect", "--json", "--nope"]);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    2,
    { ok: false, diagnostics: [{ code: "usage" }] },
  ]);
});
