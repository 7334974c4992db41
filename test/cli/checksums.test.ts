import { join } from "node:path";
import { expect, test } from "vitest";
import { withChecksums } from "../../generator/commands/pipeline/checksums.js";
import type { FfiType } from "../../generator/model/types.js";
import { temporaryProject } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, runOrThrow } from "../support/processes.js";

test("an SDK rejects each changed interface by name, and accepts the rest", async () => {
  const cwd = temporaryProject({
    // The config changes the SDK, not the interface.
    "old.json": JSON.stringify({
      renames: { kept_body: "kept", 'sums.narrowed "é"??/': "narrowed" },
      types: { kept_body: { result: "int64" } },
    }),
    "main.js": `import * as sdk from "./old/index.js";
      const calls = [
        () => sdk.swapped(1, 4),
        () => sdk.renumbered(0),
        () => sdk.narrowed(1),
        () => new sdk.sums.Box().size,
        () => sdk.kept(21),
        () => new sdk.sums.Kept().size,
      ];
      for (const call of calls) {
        try { console.log(String(call())); } catch (error) { console.log(error.kind, error.message); }
      }`,
  });
  const common = [join(PROJECT_ROOT, "test/cli/fixtures/interface.cc"), "--lib", "libsums.so"];
  const node = (...args: string[]) => runOrThrow(process.execPath, args, { cwd });
  await node(COMMAND, "generate", ...common, "--out", "old", "--config", "old.json");
  await node(COMMAND, "build", ...common, "--out", "new", "-DLATER", "--", "-O0");

  const rejected = (name: string) =>
    expect.stringMatching(new RegExp(`^LibraryError .*interface of ${name}.* has changed`));
  expect((await node("main.js")).trim().split("\n")).toEqual([
    ...["swapped", "renumbered", "sums.narrowed", "sums.Box"].map(rejected),
    ...["42", "2"],
  ]);
});

function checksumOf(type: FfiType, more = {}) {
  const signature = {
    parameters: [{ name: "x", type, ...more }],
    result: { kind: "void" as const },
  };
  const functions = [{ name: "f", linkage: "symbol" as const, signature }];
  const bindings = { functions, classes: [], enums: [], modules: [], unbound: [] };
  return withChecksums(bindings).functions[0]!.checksum;
}

test("a checksum stays what stored SDKs and libraries have", () => {
  const element = { kind: "int", bits: 32, signed: true } as const;
  expect(checksumOf({ kind: "array", element })).toBe("2881f0fb2ec7");
});

test("what is read from a body is no part of a checksum", () => {
  const tensor = { kind: "tensor", view: true } as const;
  expect(checksumOf(tensor, { contract: { ranks: [2] }, doc: "x" })).toBe(checksumOf(tensor));
  expect(checksumOf({ kind: "stream", carrier: "pointer" })).toBe(checksumOf({ kind: "pointer" }));
  expect(checksumOf({ kind: "stream", carrier: "int" })).toBe(
    checksumOf({ kind: "int", bits: 64, signed: true }),
  );
});
