import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { emitModule } from "../../generator/backend/module.js";
import { findProject } from "../../generator/backend/project.js";
import { temporaryProject, writeFiles, type Files } from "../support/folders.js";
import { runScript } from "../support/processes.js";
import { compilerErrors } from "./compiler.js";
import { emitInto, optionsOf } from "./models.js";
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
testZoo(await import(join(sdkFolder, "index.ts")));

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
    const sdk = await import(join(await projectOf("commonjs"), "sdk/index.js"));
    expect(sdk.zoo.hatch("Tweety").greet()).toBe("I am Tweety");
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
