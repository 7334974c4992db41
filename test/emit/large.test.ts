// A large SDK makes its names on first use, and must behave like any other.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MOST_EAGER_NAMES } from "../../generator/backend/bindings/bindings.js";
import { temporaryProject } from "../support/folders.js";
import { runScript } from "../support/processes.js";
import { emitInto } from "./models.js";
import { testZoo } from "./zoo-behaviour.js";
import { zooLibrary, zooModel } from "./zoo.js";

const model = await zooModel();
const { functions } = model.libraries[0];
const hatch = functions.find(({ name }) => name === "zoo.hatch");
for (let index = 0; index < MOST_EAGER_NAMES; index++)
  functions.push({ ...hatch, name: `unregistered.inner.f${index}` });

const project = temporaryProject({});
await emitInto(join(project, "sdk"), model, { libraryFiles: { zoo: [zooLibrary()] } });
const sdk = await import(join(project, "sdk/index.ts"));

async function printed(body: string) {
  const main = join(project, "main.mts");
  writeFileSync(main, `import * as sdk from "./sdk/index.js";\n${body}`);
  return (await runScript(main)).stdout;
}

testZoo(sdk);

test("its namespaces are lazy, and list their names", () => {
  expect(readFileSync(join(project, "sdk/bindings.ts"), "utf8")).toContain("sdk.lazyNamespace(");
  expect(Object.keys(sdk.unregistered.inner)).toHaveLength(MOST_EAGER_NAMES);
  expect(sdk.unregistered.inner.f1).toBe(sdk.unregistered.inner.f1);
});

test("an object has its class before the class was named, also in a frozen namespace", async () => {
  const body = `Object.freeze(sdk.zoo);
    const bird = sdk.zoo.hatch("Tweety");
    console.log(bird.greet(), bird.constructor === sdk.zoo[bird.constructor.name]);`;
  expect(await printed(body)).toBe("I am Tweety true\n");
});

test("load() checks the names that nobody has used", async () => {
  const body = "try { sdk.load() } catch ({ message }) { console.log(message) }";
  expect(await printed(body)).toMatch(/unregistered.inner.f0 is missing.*and 490 more/);
});
