import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles, temporaryFolder, temporaryProject } from "../support/folders.js";
import { ffiGen } from "../support/processes.js";

const SCRIPTS = { build: "ffi-gen build", start: "ffi-gen build && ffi-gen run main.ts" };
const env = { npm_config_user_agent: undefined };

async function initIn(files: Record<string, string>) {
  const cwd = temporaryFolder(files);
  return { cwd, ...(await ffiGen(["init"], { cwd, env })), files: readFiles(cwd) };
}

test("an empty folder gets a whole project, and is told to add the runtime", async () => {
  const { files, stdout } = await initIn({});
  expect(Object.keys(files)).toEqual([
    ...[".gitignore", "ffi-gen.config.ts", "kernels/axpy.cc"],
    ...["main.ts", "package.json", "tsconfig.json"],
  ]);
  expect(JSON.parse(files["package.json"]!)).toEqual({
    private: true,
    type: "module",
    scripts: SCRIPTS,
  });
  expect(stdout).toMatch(/`npm add @ffi-gen\/runtime`.*\nNext:\n {2}npm start\n$/);
});

test("the user's files, scripts and module type stay as they are", async () => {
  const mine = {
    "main.ts": "mine",
    "tsconfig.json": "mine",
    ".gitignore": "mine",
    "package.json": '{"scripts": {"build": "make", "start": "node ."}}',
  };
  const { cwd, files, stdout } = await initIn(mine);
  expect(files).toMatchObject(mine);
  expect(stdout).toContain("npx ffi-gen run axpy-example.ts");
  expect((await ffiGen(["init", "--cuda"], { cwd })).status).toBe(1);
  expect(readFiles(cwd)).toEqual(files);
});

test("package.json keeps its byte order mark, tabs and line ends", async () => {
  const saved = (value: object) =>
    `\uFEFF${JSON.stringify(value, null, "\t")}\n`.replaceAll("\n", "\r\n");
  const before = { name: "é", scripts: { test: "x" }, type: "commonjs" };
  const { files } = await initIn({ "package.json": saved(before) });
  expect(files["package.json"]).toBe(saved({ ...before, scripts: { test: "x", ...SCRIPTS } }));
});

test.each(["{", "[]", "null"])("with the package.json %s nothing is written", async (text) => {
  const { status, stderr, files } = await initIn({ "package.json": text });
  expect([status, Object.keys(files)]).toEqual([1, ["package.json"]]);
  expect(stderr).toMatch(/cannot read \S+package.json/);
});

test("nothing is written through a broken link", async () => {
  const [cwd, elsewhere] = [temporaryFolder(), temporaryFolder()];
  symlinkSync(join(elsewhere, "tsconfig.json"), join(cwd, "tsconfig.json"));
  expect((await ffiGen(["init"], { cwd })).status).toBe(0);
  expect(readFiles(elsewhere)).toEqual({});
});

test("run passes on the arguments and the exit code of a TypeScript program", async () => {
  const cwd = temporaryProject({
    "words.ts": "export enum Word { Hello }",
    "main.ts": `import { Word } from "./words.js";
      console.log(Word[0], ...process.argv.slice(2));
      process.exitCode = (await 3) as number;`,
  });
  expect(await ffiGen(["run", "main.ts", "--json", "--", "x"], { cwd })).toMatchObject({
    status: 3,
    stdout: "Hello --json -- x\n",
  });
  expect((await ffiGen(["run", "absent.ts"], { cwd })).stderr).toContain("cannot run absent.ts");
});
