import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { generate, InputError } from "../../dist/index.js";
import { parseDepfile } from "../../generator/support/output/depfile.js";
import { readFiles, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, ffiGen, run } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

describe("generate, as one project changes", () => {
  const cwd = smallProject();
  const args = ["generate", "src", "--out", "sdk", "-DFACTOR=2"];
  const again = (...more: string[]) => ffiGen([...args, ...more], { cwd });
  const sdk = () => readFiles(join(cwd, "sdk"));
  const time = (name: string) => statSync(join(cwd, "sdk", name)).mtimeMs;

  beforeAll(async () => {
    const first = await again();
    expect(first).toMatchObject({ status: 0, stderr: "" });
    expect(first.stdout).toMatch(/^Generated sdk: \d+ files written\n$/);
    expect(sdk()["api.ts"]).toContain(NARROW);
  });

  test("with nothing changed, it loads nothing heavy and touches nothing", async () => {
    const before = time("index.ts");
    const logger = join(PROJECT_ROOT, "test/cli/fixtures/log-modules.mjs");
    const { stdout, stderr } = await run(process.execPath, ["--import", logger, COMMAND, ...args], {
      cwd,
    });
    expect(stdout).toBe("sdk is up to date\n");
    expect(stderr).toContain("/node_modules/commander/");
    expect(stderr).not.toMatch(/node_modules\/(ts-morph|handlebars|koffi|jiti|chokidar)/);
    expect(time("index.ts")).toBe(before);
  });

  test("the depfile lists the source and its headers", async () => {
    expect((await again("--depfile", "deps/sdk.d")).status).toBe(0);
    const text = readFileSync(join(cwd, "deps/sdk.d"), "utf8");
    expect(text).toMatch(/^sdk\/index\.ts:/);
    expect(parseDepfile(text)).toEqual(
      expect.arrayContaining([join(cwd, "src/ops.cc"), join(cwd, "src/count.h")]),
    );
  });

  test("--check passes, then fails on an edited SDK without repairing it", async () => {
    expect((await again("--check")).status).toBe(0);
    const original = sdk()["index.ts"]!;
    writeFiles(cwd, { "sdk/index.ts": `${original}// edited\n` });
    const { status, stderr } = await again("--check");
    expect([status, stderr]).toEqual([1, expect.stringContaining("sdk/index.ts would be written")]);
    expect(sdk()["index.ts"]).toContain("// edited");
    writeFiles(cwd, { "sdk/index.ts": original });
  });

  test("an error shows its line and remedy, in JSON too, and leaves the SDK", async () => {
    const before = sdk();
    writeFiles(cwd, { "src/count.h": '#include "absent.h"\n' });
    const text = await again();
    expect(text).toMatchObject({ status: 1, stdout: "" });
    expect(text.stderr).toMatch(
      /^src\/count\.h:1:10: error: .*\n +1 \| #include "absent.h"\n +\| {10}\^\n/,
    );
    expect(text.stderr).toContain("  help: ");
    const json = await again("--json");
    expect(json).toMatchObject({ status: 1, stderr: "" });
    expect(JSON.parse(json.stdout).ok).toBe(false);
    expect(JSON.parse(json.stdout).diagnostics[0]).toMatchObject({
      code: "missing-header",
      location: { file: join(cwd, "src/count.h"), line: 1 },
    });
    expect(sdk()).toEqual(before);
  });

  test("generate() follows a changed header, and writes only what differs", async () => {
    const before = time("index.ts");
    writeFiles(cwd, WIDER_COUNT);
    const result = await generate({ cwd, sources: "src", out: "sdk", defines: ["FACTOR=2"] });
    expect(result).toMatchObject({ upToDate: false, removed: [], diagnostics: [] });
    expect(result.written).toContain(join(cwd, "sdk/api.ts"));
    expect(sdk()["api.ts"]).toContain(WIDE);
    expect(time("index.ts")).toBe(before);
  });

  test.each([
    [{ outt: "sdk" }, 'Did you mean "out"?'],
    [{ chek: true }, 'Did you mean "check"?'],
    [{ jobs: "four" }, '"jobs" must be a whole number from 1 up'],
    [{ onProgress: true }, '"onProgress" must be a function'],
  ])("generate() rejects %j", async (options: object, message) => {
    const failure = generate({ cwd, sources: "src", ...options });
    await expect(failure).rejects.toThrow(InputError);
    await expect(failure).rejects.toThrow(message);
  });
});

test("an error that is confined to one name goes with that name", async () => {
  const cwd = smallProject({
    "src/again.cc": 'extern "C" int __tvm_ffi_other(void*, const void*, int, void*) { return 0; }',
    "src/twin.cc": 'extern "C" int __tvm_ffi_other(void*, const void*, int, void*) { return 0; }',
    "without.json": '{ "exclude": ["other"] }',
  });
  const args = ["inspect", "src/again.cc", "src/twin.cc"];
  expect((await ffiGen(args, { cwd })).stderr).toContain("other");
  expect(await ffiGen([...args, "--config", "without.json"], { cwd })).toMatchObject({
    status: 0,
    stderr: "",
  });
});
