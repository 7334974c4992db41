import { beforeAll, expect, test } from "vitest";
import type { CompiledLibrary } from "../../generator/frontend/binary/binary-only.js";
import { readCompiledLibrary } from "../../generator/frontend/binary/index.js";
import { temporaryProject } from "../support/folders.js";
import { ffiGen, runScript } from "../support/processes.js";
import { oddLibrary, RECORDS_OVERLOADS, shopLibrary } from "./libraries.js";

const int = { kind: "int", bits: 64, signed: true };
const float = { kind: "float", bits: 64 };
const signature = (result: object, ...types: object[]) => ({
  parameters: types.map((type) => ({ type })),
  result,
});

let shop: CompiledLibrary;
const find = (name: string) => shop.bindings.functions.find((each) => each.name === name);
beforeAll(async () => {
  shop = await readCompiledLibrary([shopLibrary()]);
});

test("binds what the library adds, in order, and nothing of TVM-FFI's own", () => {
  expect(shop.bindings.functions.map(({ name, linkage }) => `${linkage} ${name}`)).toEqual([
    "symbol plain",
    "symbol scale",
    ...["anything", "corner", "count", "first", "launch", "scale"].map((n) => `global shop.${n}`),
  ]);
  expect(shop.bindings.classes.map(({ typeKey, parent }) => [typeKey, parent])).toEqual([
    ["shop.Book", "shop.Item"],
    ["shop.Item", "ffi.Object"],
  ]);
});

test("reads signatures, metadata and docs", () => {
  const scale = signature(float, float, int);
  expect(find("shop.scale")).toMatchObject({ signature: scale, metadata: { pure: true } });
  expect(find("scale")).toMatchObject({ signature: scale, doc: { text: "Multiplies a value." } });
  expect(find("shop.anything")?.signature).toBe("packed");
  expect(find("shop.launch")?.signature).toEqual(
    signature({ kind: "void" }, { kind: "tensor", view: true }, int, { kind: "pointer" }),
  );
});

test("reads the irregular STL schemas", () => {
  expect(find("shop.corner")?.signature).toEqual(
    signature({ kind: "array", element: int }, { kind: "array", element: float, length: 2 }),
  );
  const callback = { parameters: [int, float], result: { kind: "bool" } };
  expect(find("shop.count")?.signature).toEqual(
    signature(int, { kind: "function", signature: callback }),
  );
});

test("reads fields, constructors, and methods without their self", () => {
  const [book, item] = shop.bindings.classes;
  expect(item).toMatchObject({
    doc: { text: "Something for sale." },
    fields: [
      { name: "label", writable: false, doc: { text: "What the shelf says." } },
      { name: "stock", writable: true, type: int },
    ],
    methods: [
      { name: "worth", static: false, signature: signature(int, int) },
      { name: "sample", static: true, signature: { parameters: [] } },
    ],
    constructors: [{ signature: signature({ typeKey: "shop.Item" }, { kind: "string" }, int) }],
    fieldConstructor: false,
  });
  expect(book?.methods.map(({ name }) => name)).toEqual(
    RECORDS_OVERLOADS ? ["parse", "parse"] : ["parse"],
  );
});

test("says what is lost, and which export has no metadata", () => {
  expect(shop.diagnostics).toMatchObject([
    { severity: "note", message: expect.stringMatching(/parameter names.*widths.*stream.*null/) },
    { severity: "warning", code: "no-metadata", subject: "plain" },
  ]);
});

test("warns of each type that it has to weaken", async () => {
  const { bindings, diagnostics } = await readCompiledLibrary([oddLibrary("STRANGE_METADATA")]);
  expect(bindings.functions.map((each) => each.signature)).toEqual([
    "packed",
    "packed",
    signature(int, { kind: "any" }),
  ]);
  expect(diagnostics.slice(1).map(({ message }) => message)).toEqual([
    expect.stringMatching(/^odd\.bare .*no metadata/),
    expect.stringMatching(/^odd\.damaged .*not valid JSON/),
    expect.stringMatching(/^odd\.future .*Quaternion/),
  ]);
});

test("generate --lib with no sources gives an SDK that runs", async () => {
  const cwd = temporaryProject({
    "main.ts": `
      import { scale, shop } from "./sdk/index.js";
      const book = shop.first([new shop.Book(4)]);
      console.log(scale(1.5, 2), book instanceof shop.Book, book?.label, book?.worth(10));`,
  });
  const generated = await ffiGen(["generate", "--lib", shopLibrary(), "--out", "sdk"], { cwd });
  expect(generated).toMatchObject({ status: 0, stderr: expect.stringMatching(/parameter names/) });
  expect((await runScript("main.ts", [], { cwd })).stdout).toContain("3 true book 40n\n");
});
