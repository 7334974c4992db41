import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { emitInto } from "../emit/models.js";
import { ZOO_SOURCE, zooModel } from "../emit/zoo.js";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { positionOf, startTsServer, textOf } from "./tsserver.js";

const PROGRAM = `
scale(new Float32Array(2), 2);
scale.async(new Float32Array(2), 3);
export const passed = [scale, zoo.hatch];
zoo.hatch("Tweety")?.greet();
export const legs = new zoo.Animal("Rex", 4).leg_count;
zoo.other_diet(zoo.Diet.kMeat);
export let bird: zoo.Bird;
load();
scale({ values: new Float32Array(2), factor: 2 });
zoo.hatch("Kit")?.async.greet().then();
zoo.Animal.capacity();
zoo.Animal.capacity.async();
zoo.open_gate().ticket_price(1);
// @ts-expect-error
scale(new Float32Array(2));
`;

const project = temporaryProject({
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: [] },
  }),
});
const server = startTsServer();
afterAll(server.stop);

beforeAll(async () => {
  const model = await zooModel();
  await emitInto(join(project, "sdk"), model);
  await emitInto(join(project, "node_modules/zoo"), model, {
    package: { name: "zoo", bundleLibraries: false },
  });
});

describe.each([
  ["plain", "./sdk/index.js"],
  ["package", "zoo"],
])("a %s SDK in tsserver", (name, specifier) => {
  const file = join(project, `${name}.ts`);
  const source = `import { load, scale, zoo } from "${specifier}";${PROGRAM}`;
  beforeAll(async () => {
    writeFiles(project, { [`${name}.ts`]: source });
    await server.request("updateOpen", { openFiles: [{ file }] });
  });

  /** Asks at the `|` of a piece of the program. */
  function ask(command: string, piece: string, more = {}) {
    return server.request(command, { file, ...positionOf(source, piece), ...more });
  }

  test("has no errors", async () => {
    expect(await server.request("semanticDiagnosticsSync", { file })).toEqual([]);
  });

  test("hover shows parameter names, the documentation and the C++ signature", async () => {
    const { displayString, documentation, tags } = await ask("quickinfo", "sc|ale(new");
    expect(displayString).toMatch(/scale\(values: TensorLike.*, factor: number\): void/);
    expect(documentation).toContain("Multiplies every element in place.");
    expect(documentation).toMatch(/```cpp\n.*Scale\(.*TensorView values, double factor\)/);
    expect(tags).toContainEqual({ name: "param", text: "factor What to multiply them by." });
  });

  test("hover on a static method shows its C++ signature", async () => {
    const { documentation } = await ask("quickinfo", "Animal.capa|city()");
    expect(documentation).toContain("Capacity()");
  });

  test("signature help names and explains each parameter", async () => {
    const { items, selectedItemIndex, argumentIndex } = await ask("signatureHelp", "(2), |2)");
    const parameter = items[selectedItemIndex].parameters[argumentIndex];
    expect(textOf(parameter.displayParts)).toBe("factor: number");
    expect(textOf(parameter.documentation)).toBe("What to multiply them by.");
    const later = await ask("signatureHelp", "(2), |3)");
    expect(later.items[later.selectedItemIndex].parameters[1].name).toBe("factor");
  });

  test("completion lists the members, with their documentation", async () => {
    const { entries } = await ask("completionInfo", "zoo.|other_diet");
    const kinds = entries.map(({ name, kind }: Record<string, string>) => `${kind} ${name}`);
    expect(kinds).toEqual(expect.arrayContaining(["function hatch", "class Bird", "enum Diet"]));
    const [details] = await ask("completionEntryDetails", "zoo.|other_diet", {
      entryNames: ["Cage"],
    });
    expect(textOf(details.documentation)).toContain("Room for one animal.");
  });

  test.each([
    ["sc|ale(new", "void Scale("],
    ["[sc|ale,", "void Scale("],
    ["scale.as|ync", "void Scale("],
    ['zoo.ha|tch("', '"zoo.hatch"'],
    ["gre|et()", "String Greet() const"],
    ["fac|tor: 2", "void Scale("],
    ["async.gre|et()", "String Greet() const"],
    ["Animal.capa|city()", "static int64_t Capacity()"],
    ["capacity.as|ync()", "static int64_t Capacity()"],
    ["ticket_|price(1)", "visitors"],
    [".leg_|count", "leg_count"],
    ["zoo.Di|et", "enum class Diet"],
    [": zoo.Bi|rd", "BirdObj"],
  ])("go-to-definition on %s lands on the C++ line", async (piece, cpp) => {
    const { definitions } = await ask("definitionAndBoundSpan", piece);
    const lines = readFileSync(ZOO_SOURCE, "utf8").split("\n");
    expect(definitions).not.toEqual([]);
    for (const { file, start } of definitions) {
      expect(file).toBe(ZOO_SOURCE);
      expect(lines[start.line - 1]).toContain(cpp);
    }
  });

  test("go-to-definition on load, which has no C++, stays in the declarations", async () => {
    const definitions = await ask("definition", "lo|ad()");
    expect(definitions).toMatchObject([{ file: expect.stringMatching(/\.d\.ts$/) }]);
  });
});
