import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { emitModule } from "../../generator/backend/module.js";
import { findProject } from "../../generator/backend/project.js";
import { temporaryProject, writeFiles, type Files } from "../support/folders.js";
import { runScript } from "../support/processes.js";
import { compilerErrors } from "./compiler.js";
import { emitInto, emitTexts, optionsOf } from "./models.js";
import { testZoo } from "./zoo-behaviour.js";
import { ZOO_RECENT, zooLibrary, zooModel } from "./zoo.js";

const model = await zooModel();
const libraryFiles = { zoo: [zooLibrary()] };

async function zooProject(files: Record<string, string>, options = {}) {
  const project = temporaryProject(files);
  await emitInto(join(project, "sdk"), model, { libraryFiles, ...options });
  return project;
}

const sdkFolder = join(await zooProject({}), "sdk");
const sdk = await import(join(sdkFolder, "index.ts"));
testZoo(sdk);

test("the wrapper passes C++'s constant defaults", () => {
  const { defaults, admit } = sdk.zoo;
  expect(defaults()).toEqual([1e-5, 9007199254740993n, true, 'a"b', 4n, Infinity]);
  expect(defaults(null, undefined, 2).slice(0, 3)).toEqual([null, 9007199254740993n, false]);
  expect([admit(undefined, 5), admit({ guests: null })]).toEqual([6n, 1n]);
  expect(() => admit({ staff: 1 })).toThrow(/needs parameter guests/);
});

test("calls by name and asynchronous forms reach functions, classes and modules", async () => {
  const values = Float32Array.of(1);
  sdk.scale({ factor: 2, values });
  await sdk.scale.async({ values, factor: 3 });
  expect(values[0]).toBe(6);
  const rex = new sdk.zoo.Animal({ name: "Rex", leg_count: 4 });
  expect([await rex.async.greet(), await sdk.zoo.Animal.capacity.async()]).toEqual([
    "I am Rex",
    100n,
  ]);
  expect(new sdk.zoo.Keeper().feed({ animals: 2, portions: 3 })).toBe(6n);
  const gate = sdk.zoo.open_gate();
  expect([gate.kind, gate.ticket_price(2), await gate.async.ticket_price(4)]).toEqual([
    "gate",
    25,
    50,
  ]);
});

test("the config's threadSafe reaches the descriptors", async () => {
  const threadSafe = ["zoo.Keeper", "zoo.last", "gate"];
  const bindings = (await emitTexts(model, { threadSafe }))["bindings.ts"]!.replace(/\s+/g, " ");
  expect(bindings).toMatch(/"zoo.Keeper", \{[^()]* threadSafe: true/);
  expect(bindings).toContain('"zoo.last", () => t.threadSafe(t.packed)');
  expect(bindings).toMatch(/"ticket_price",[^;]* threadSafe: true/);
});

describe("an SDK runs, and finds its library from any working folder", () => {
  const main = `
    import * as sdk from "./sdk/index.js";
    declare const console: { log(...values: unknown[]): void };
    console.log(sdk.zoo.hatch("Tweety")?.greet(), sdk["x86-64"]());`;
  const expected = { stdout: "I am Tweety x86-64\n", status: 0 };
  const projectOf = async (type: string, files: Files = { "main.ts": main }) => {
    const project = temporaryProject({ "package.json": JSON.stringify({ type }), ...files });
    const library = join(project, "build/libzoo.so");
    mkdirSync(dirname(library));
    symlinkSync(zooLibrary(), library);
    const out = join(project, "sdk");
    await emitInto(out, model, { libraryFiles: { zoo: [library] }, project: findProject(out) });
    return project;
  };

  test.each([
    ["module", "main.ts"],
    ["commonjs", "main.ts"],
    ["commonjs", "main.mts"],
  ])("under tsx, in a %s project, from %s", async (type, file) => {
    const project = await projectOf(type, { [file]: main });
    expect(await runScript(join(project, file), [], { cwd: "/" })).toMatchObject(expected);
  });

  test.each(["module", "commonjs"])("under plain Node, in a %s project", async (type) => {
    const project = await projectOf(type, { "main.mjs": main.replace(/declare .*/, "") });
    expect(await runScript(join(project, "main.mjs"), [], { cwd: "/" })).toMatchObject(expected);
  });

  test.each([
    ["module", undefined],
    ["module", "dist"],
    ["commonjs", "dist/node"],
  ])("compiled by tsc, in a %s project, with outDir %s", async (type, outDir) => {
    const project = await projectOf(type);
    expect(compilerErrors(project, ["main.ts"], { noEmit: false, outDir })).toEqual([]);
    const compiled = join(project, outDir ?? ".", "main.js");
    expect(await runScript(compiled, [], { cwd: "/" })).toMatchObject(expected);
  });

  test("under vitest, in a commonjs project", async () => {
    const { zoo } = await import(join(await projectOf("commonjs"), "sdk/index.js"));
    expect(zoo.hatch("Tweety").greet()).toBe("I am Tweety");
  });

  test("as one untyped module", async () => {
    const project = temporaryProject();
    const { code } = emitModule(model, optionsOf({ libraryFiles }));
    const program = main.replace(/declare .*/, "").replace("sdk/index", "sdk");
    writeFiles(project, { "sdk.js": code, "main.js": program });
    expect(await runScript(join(project, "main.js"), [], { cwd: "/" })).toMatchObject(expected);
  });

  test("written through a symbolic link to a deeper folder", async () => {
    const project = temporaryProject({ "main.ts": main });
    mkdirSync(join(project, "much/deeper"), { recursive: true });
    symlinkSync("much/deeper", join(project, "sdk"));
    symlinkSync(zooLibrary(), join(project, "libzoo.so"));
    const beside = { zoo: [join(project, "libzoo.so")] };
    await emitInto(join(project, "sdk"), model, { libraryFiles: beside });
    expect(await runScript(join(project, "main.ts"), [], { cwd: "/" })).toMatchObject(expected);
  });

  test("bundled by esbuild, into a folder as deep as the SDK", async () => {
    const project = await projectOf("module");
    const outfile = join(project, "out/main.js");
    const settings = {
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
    } as const;
    buildSync({ entryPoints: [join(project, "main.ts")], outfile, ...settings });
    expect(await runScript(outfile, [], { cwd: "/" })).toMatchObject(expected);
  });
});

test.runIf(ZOO_RECENT)("camel case, int64 as number and renames reach the same C++", async () => {
  const main = `
    import { animals, zoo } from "./sdk/index.js";
    const cage = new zoo.Cage({ width: 1, caption: "big" });
    const rex = new zoo.Animal("Rex", 4);
    rex.legCount = 3;
    console.log(zoo.Animal.countLegs(rex), zoo.last(5n), cage.caption, animals.hatch("T")?.name);`;
  const renames = { "zoo.hatch": "animals.hatch", "zoo.Cage.label": "caption" };
  const options = { naming: "camel", int64: "number", renames };
  const project = await zooProject({ "main.ts": main }, options);
  expect(await runScript(join(project, "main.ts"))).toMatchObject({ stdout: "3 5 big T\n" });
});
