import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import type { Config } from "../../generator/config/config.js";
import { loadProject, nameOf } from "../../generator/config/project.js";
import { listSources } from "../../generator/config/sources.js";
import { InputError } from "../../generator/model/diagnostic.js";
import { temporaryFolder, writeFiles, type Files } from "../support/folders.js";

const JSON_NAME = "ffi-gen.config.json";
const TS_NAME = "ffi-gen.config.ts";

const load = (cwd: string, settings: Config = {}) => loadProject({ cwd, settings });

async function errorsOf(files: Files) {
  const error = await load(temporaryFolder(files)).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  return (error as InputError).diagnostics.map(({ message, remedy, location }) => ({
    message,
    remedy,
    at: `${location?.line}:${location?.column}`,
  }));
}

describe("a config as people save it", () => {
  const body = '{\n  // why\n  "out": "sdk é", /* and */\n  "defines": ["A=1",],\n}\n';
  const savings = {
    plain: (text) => text,
    "BOM and CRLF": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    "CR alone": (text) => text.replaceAll("\n", "\r"),
    "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    "a Latin-1 comment": (text) =>
      Buffer.concat([Buffer.from("// é\n", "latin1"), Buffer.from(text)]),
  } satisfies Record<string, (text: string) => string | Buffer>;
  const forms = { [JSON_NAME]: body, [TS_NAME]: `export default ${body} satisfies object;` };

  for (const [name, text] of Object.entries(forms)) {
    test.each(Object.entries(savings))(`${name}, %s`, async (_, save) => {
      const folder = temporaryFolder({ [name]: save(text.replace(/\n satisfies/, " satisfies")) });
      const project = await load(folder);
      expect(project.out).toBe(join(folder, "sdk é"));
      expect(project.libraries[0]!.compile.defines).toEqual(["A=1"]);
    });

    test(`${name} with a Latin-1 value names the cause`, async () => {
      const saved = Buffer.from(text.replace(/\n satisfies/, " satisfies"), "latin1");
      expect(await errorsOf({ [name]: saved })).toMatchObject([
        { at: "3:3", message: expect.stringContaining('"out" must be UTF-8 text') },
      ]);
    });
  }
});

test("a TypeScript config needs no installed package, and its imports are read afresh", async () => {
  const folder = temporaryFolder({
    [TS_NAME]: `import { defineConfig } from "@ffi-gen/cli";
      import { out } from "./dist/shared.js";
      export default defineConfig({ out });`,
    "dist/shared.ts": 'export const out: string = "one";',
  });
  const first = await load(folder);
  expect(first.configFiles).toEqual([join(folder, TS_NAME), join(folder, "dist/shared.ts")]);
  writeFiles(folder, { "dist/shared.ts": 'export const out = "two";' });
  expect([first.out, (await load(folder)).out]).toEqual([join(folder, "one"), join(folder, "two")]);
});

describe("a faulty config", () => {
  test("has every typo named, with its place and a suggestion", async () => {
    const text = '{\n "souces": [],\n "libraries": { "a": {\n  "defnies": [] } },\n "zzz": 1 }';
    expect(await errorsOf({ [JSON_NAME]: text })).toEqual([
      {
        message: 'unknown config key "libraries.a.defnies"',
        remedy: 'Did you mean "defines"?',
        at: "4:3",
      },
      { message: 'unknown config key "souces"', remedy: 'Did you mean "sources"?', at: "2:2" },
      { message: 'unknown config key "zzz"', remedy: expect.stringContaining("out, "), at: "5:2" },
    ]);
  });

  test.each([
    ['{ "naming": "camelCase" }', '"naming" must be "preserve" or "camel", not "camelCase"'],
    ['{ "defines": "A" }', '"defines" must be a list of strings, not "A"'],
    ['{ "sources": ["a", 3] }', '"sources.1" must be a string that is not empty, not 3'],
    ['{ "package": {} }', '"package.name" is missing'],
    ['{ "package": "../up" }', "must be an npm package name"],
    ['{ "renames": { "constructor": 1 } }', '"renames.constructor" must be a string'],
    ['{ "contracts": { "f": { "x": { "ranks": [-1] } } } }', "must be a rank from 0 up, not -1"],
    ['{ "libraries": {}, "lib": "a.so" }', '"lib" cannot stand beside "libraries"'],
    ['{ "out": "a", "out": "b" }', '"out" is given twice'],
    ['{ "out": "a" "lib": "b" }', "not valid JSON: comma expected"],
    ["{ “out”: “a” }", "not valid JSON"],
    ["", "not valid JSON: value expected"],
    ["[]", "the config must be an object, not a list"],
    ["[".repeat(100_000), "nests deeper than 32"],
  ])("%.50s", async (text, message) => {
    expect((await errorsOf({ [JSON_NAME]: text }))[0]!.message).toContain(message);
  });

  test.each([
    ["\nexport default { out: };", "Unexpected token", 2],
    ['\n\nthrow new Error("no");', "cannot load the config: no", 3],
    ["export const config = {};", "no `export default`", 1],
    ['export default {\n  out: "a",\n  namin: "camel" };', '"namin"', 3],
  ])("%j", async (text, message, line) => {
    const [error] = await errorsOf({ [TS_NAME]: text });
    expect(error!.message).toContain(message);
    expect(parseInt(error!.at)).toBe(line);
  });

  test("two configs in one folder are refused", async () => {
    const [error] = await errorsOf({ [JSON_NAME]: "{}", [TS_NAME]: "export default {}" });
    expect(error!.message).toContain(`${TS_NAME} and ${JSON_NAME}`);
  });
});

describe("the caller's settings", () => {
  const config = {
    defines: ["ALL"],
    flags: ["-Iinc", "-isystem", "sys"],
    libraries: {
      b: { sources: "b", defines: ["B"] },
      a: { sources: "a", lib: ["dep.so", "liba.so"] },
    },
  };
  const folder = temporaryFolder({ "p/c.json": JSON.stringify(config) });
  const open = (settings: Config) => loadProject({ cwd: folder, configFile: "p/c.json", settings });

  test("add to each library's, and each path starts where it was written", async () => {
    const [a, b] = (await open({ defines: ["CLI"], includeDirectories: ["mine"] })).libraries;
    expect(a!.files).toEqual([join(folder, "p/dep.so"), join(folder, "p/liba.so")]);
    expect(b!.compile).toEqual({
      defines: ["ALL", "B", "CLI"],
      includeDirectories: [join(folder, "mine")],
      flags: [`-I${folder}/p/inc`, "-isystem", `${folder}/p/sys`],
      matchers: {},
    });
  });

  test("have the paths in their flags start at the working folder", async () => {
    const flags = [
      "--sysroot=r",
      "-I",
      "i",
      "-Xcompiler",
      "-O2 -g",
      "-DA=b c",
      "-include",
      "absent.h",
    ];
    const { libraries } = await load(folder, { flags });
    expect(libraries[0]!.compile.flags).toEqual([
      ...[`--sysroot=${folder}/r`, "-I", `${folder}/i`],
      ...flags.slice(3),
    ]);
  });

  test.each(["-O2 -DWIDE", "-DA -DB", "-I include"])("cannot have the flag %j", async (flag) => {
    await expect(open({ flags: [flag] })).rejects.toThrow("more than one word");
  });

  test("replace the libraries when they name sources", async () => {
    const { libraries } = await open({ sources: ["x.cc"], lib: "out/libx.so.1" });
    expect(libraries.map(nameOf)).toEqual(["x"]);
    expect(libraries[0]!.compile.defines).toEqual(["ALL"]);
  });

  test("cannot give one --lib to several libraries", async () => {
    await expect(open({ lib: "x.so" })).rejects.toThrow("cannot tell which");
  });
});

describe("sources", () => {
  const names = [
    "src/b.cu",
    "src/a.cc",
    "src/a.h",
    "src/deep/c.cpp",
    "src/CMakeFiles/id.cpp",
    "src/.git/x.cc",
    "odd [1] (é)/d.cc",
  ];
  const folder = temporaryFolder(Object.fromEntries(names.map((name) => [name, ""])));
  symlinkSync("src/a.cc", join(folder, "zlink.cc"));
  const list = async (settings: Config) => {
    const files = await listSources((await load(folder, settings)).libraries[0]!);
    return files.map((file) => relative(folder, file));
  };

  test.each([
    [["src"], ["src/a.cc", "src/b.cu", "src/deep/c.cpp"]],
    [["src/**"], ["src/a.cc", "src/b.cu", "src/deep/c.cpp"]],
    [["src/*.{cu,h}"], ["src/a.h", "src/b.cu"]],
    [["!src/deep", "src", "!**/*.cu"], ["src/a.cc"]],
    [["zlink.cc", "src/a.cc", "./src/../src/a.cc"], ["src/a.cc"]],
    [["odd [1] (é)"], ["odd [1] (é)/d.cc"]],
    [[`${folder}/src/*.cc`], ["src/a.cc"]],
  ])("%j", async (sources, expected) => {
    expect(await list({ sources })).toEqual(expected);
  });

  test("a pattern that matches nothing is an error, even beside one that does", async () => {
    await expect(list({ sources: ["src", "srx/*.cc"] })).rejects.toThrow('"srx/*.cc"');
  });

  test("come from the compilation database when none are named", async () => {
    const entries = ["src/b.cu", "src/a.cc"].map((file) => ({
      directory: folder,
      file,
      command: "c++",
    }));
    writeFiles(folder, { "db/compile_commands.json": JSON.stringify(entries) });
    expect(await list({ compileCommands: "db", sources: ["!src/b.cu"] })).toEqual(["src/a.cc"]);
  });
});
