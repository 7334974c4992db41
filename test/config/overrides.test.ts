import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Config } from "../../generator/config/config.js";
import { applyConfig } from "../../generator/passes/overrides.js";
import { matches, registeredNames } from "../../generator/passes/selection.js";
import { formatType, parseType, TypeNotationError } from "../../generator/passes/type-notation.js";
import type {
  ClassModel,
  FunctionModel,
  LibraryModel,
  Signature,
} from "../../generator/model/model.js";
import type { FfiType } from "../../generator/model/types.js";
import { cls, field, int64 } from "../emit/models.js";

const named = new Map<string, FfiType>([
  ...["ir.Base", "ir.Leaf"].map(
    (typeKey) => [typeKey, { kind: "object", typeKey, nullable: false }] as const,
  ),
  ["ir::Mode", { kind: "enum", name: "ir::Mode", underlying: int64 }],
]);
const type = (text: string) => parseType(text, named);

function fn(name: string, parameters: Record<string, string>, result = "void"): FunctionModel {
  const list = Object.entries(parameters).map(([name, text]) => ({ name, type: type(text) }));
  return { name, linkage: "global", signature: { parameters: list, result: type(result) } };
}

function withField(typeKey: string, parent: string, name: string): ClassModel {
  return cls(typeKey, { parent, fields: [field(name, type("Any"))], fieldConstructor: true });
}

const library: LibraryModel = {
  name: "demo",
  functions: [
    fn("demo.launch", { x: "Tensor", queue: "int64" }),
    fn("demo.leaves", { mode: "Optional<ir::Mode>" }, "Array<ir.Leaf>"),
    { name: "demo.packed", linkage: "global", signature: "packed" },
    fn("other.f", {}),
  ],
  classes: [
    withField("ir.Base", "ffi.Object", "id"),
    withField("ir.Leaf", "ir.Base", "value"),
    withField("ir.Spare", "ffi.Object", "x"),
  ],
  enums: [{ name: "ir::Mode", underlying: int64, enumerators: [] }],
  modules: [],
  unbound: [{ name: "other.odd", reason: "it cannot cross" }],
};

function apply(config: Config) {
  const { libraries, diagnostics } = applyConfig([library], { ...config, locate: () => undefined });
  const model = libraries[0]!;
  const signature = (name: string) =>
    model.functions.find((each) => each.name === name)!.signature as Signature;
  return { model, diagnostics, signature };
}

describe("selection", () => {
  test("keeps what included signatures mention, as handles", () => {
    const { model, diagnostics } = apply({ include: ["demo.*"], exclude: ["*.packed"] });
    expect(registeredNames(model)).toEqual([
      "demo.launch",
      "demo.leaves",
      "ir::Mode",
      "ir.Base",
      "ir.Leaf",
    ]);
    expect(model.classes.map(({ reflected, fields }) => [reflected, fields])).toEqual([
      [false, []],
      [false, []],
    ]);
    expect(diagnostics).toEqual([]);
  });

  test("takes away a member, and with it the constructors that need it", () => {
    const { model } = apply({ exclude: ["ir.Base.id"] });
    expect(
      model.classes.map(({ fields, fieldConstructor }) => [fields.length, fieldConstructor]),
    ).toEqual([
      [0, false],
      [1, false],
      [1, true],
    ]);
  });

  test("a pattern matches as the same regular expression would", () => {
    const text = (...units: string[]) =>
      fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    const agrees = (pattern: string, name: string) =>
      matches(pattern, name) ===
      new RegExp(`^${pattern.replaceAll("+", "\\+").replaceAll("*", ".*")}$`).test(name);
    fc.assert(fc.property(text("a", "+", "*"), text("a", "+"), agrees), { seed: 1, numRuns: 3000 });
  });
});

describe("overrides", () => {
  test("type a packed function, a parameter and a field, and leave the input alone", () => {
    const before = structuredClone(library);
    const { model, signature, diagnostics } = apply({
      types: {
        "demo.packed": { parameters: { b: "Array<int32>", a: "ir.Leaf" }, result: "string" },
        "demo.launch": { parameters: { queue: "stream" } },
        "ir.Leaf.value": "Optional<float64>",
      },
    });
    expect(diagnostics).toEqual([]);
    expect(signature("demo.packed")).toEqual(
      fn("", { b: "Array<int32>", a: "ir.Leaf" }, "string").signature,
    );
    expect(signature("demo.launch").parameters[1]!.type).toEqual({
      kind: "stream",
      carrier: "int",
    });
    expect(model.classes[1]!.fields[0]!.type).toEqual({
      kind: "optional",
      value: { kind: "float", bits: 64 },
    });
    expect(library).toEqual(before);
  });

  test("state a contract", () => {
    const { signature } = apply({ contracts: { "demo.launch": { x: { ranks: [2] } } } });
    expect(signature("demo.launch").parameters[0]!.contract).toEqual({ ranks: [2], stated: true });
  });

  test.each<[Config, string, string, string]>([
    [{ include: ["dmo.*"] }, "warning", '"dmo.*" in include matches nothing', "inspect"],
    [{ exclude: ["demo.lanch"] }, "warning", "in exclude", '"demo.launch"'],
    [{ renames: { "ir.Leef": "Leaf" } }, "warning", "in renames", '"ir.Leaf"'],
    [{ types: { "demo.pakced": {} } }, "warning", "in types", '"demo.packed"'],
    [
      { types: { "demo.launch": { parameters: { qeue: "stream" } } } },
      "warning",
      '"qeue"',
      '"queue"',
    ],
    [{ contracts: { "demo.launch": { y: {} } } }, "warning", "in contracts.demo.launch", '"x"'],
    [{ contracts: { "demo.launch": { queue: {} } } }, "error", "int64, not a tensor", "tensor"],
    [
      { contracts: { "demo.launch": { x: { dtypes: ["flaot32"] } } } },
      "error",
      "flaot32",
      "contract",
    ],
    [
      { contracts: { "demo.launch": { x: { devices: ["cuda:0"] } } } },
      "error",
      "cuda:0",
      "contract",
    ],
    [
      { types: { "other.f": { result: "Array<strng>" } } },
      "error",
      '"strng" is not a type',
      '"string"',
    ],
    [{ types: { "other.f": "int32" } }, "error", "is a function", "parameters"],
    [{ types: { "demo.packed": { result: "bool" } } }, "error", "untyped in C++", "parameters"],
  ])("%j is reported", (config, severity, message, remedy) => {
    expect(apply(config).diagnostics).toMatchObject([
      {
        severity,
        message: expect.stringContaining(message),
        remedy: expect.stringContaining(remedy),
      },
    ]);
  });
});

describe("the type notation", () => {
  test.each([
    "Map<string, Array<Optional<ir.Leaf>>>",
    "(Tuple<uint8, DType, Device>, Shape) => () => Variant<bool, bytes, ir::Mode>",
    "Dict<int64, List<Any>>",
  ])("%s reads back as written", (text) => {
    expect(formatType(type(text))).toBe(text);
  });

  test("any text is a type or a clear refusal", () => {
    const words = fc.array(
      fc.constantFrom("Array", "Map", "int32", "<", ">", "(", ")", ",", "=>", "=", " "),
    );
    const texts = [
      ...fc.sample(words, { seed: 1, numRuns: 2000 }).map((list) => list.join("")),
      "Array<".repeat(50_000),
    ];
    for (const text of texts) {
      try {
        expect(formatType(type(text)).replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
      } catch (error) {
        expect(error).toBeInstanceOf(TypeNotationError);
      }
    }
  });
});
