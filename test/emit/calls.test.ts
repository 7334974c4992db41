import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { temporaryProject } from "../support/folders.js";
import { runScript } from "../support/processes.js";
import { compilerErrors } from "./compiler.js";
import { emitInto } from "./models.js";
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

describe("an SDK finds its library relative to itself, from any working folder", () => {
  const main = `
    import * as sdk from "./sdk/index.js";
    declare const console: { log(...values: unknown[]): void };
    console.log(sdk.zoo.hatch("Tweety")?.greet(), sdk["x86-64"]());`;
  const expected = { stdout: "I am Tweety x86-64\n", status: 0 };
  const projectOf = (type: string, file = "main.ts") => {
    const project = temporaryProject({ "package.json": JSON.stringify({ type }), [file]: main });
    cpSync(sdkFolder, join(project, "sdk"), { recursive: true });
    return project;
  };

  test.each([
    ["module", "main.ts"],
    ["commonjs", "main.ts"],
    ["commonjs", "main.mts"],
  ])("under tsx, in a %s project, from %s", async (type, file) => {
    const project = projectOf(type, file);
    expect(await runScript(join(project, file), [], { cwd: "/" })).toMatchObject(expected);
  });

  test.each(["module", "commonjs"])("compiled by tsc, in a %s project", async (type) => {
    const project = projectOf(type);
    expect(compilerErrors(project, ["main.ts"], { noEmit: false })).toEqual([]);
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
    const project = projectOf("module");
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
