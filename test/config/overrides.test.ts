import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Config } from "../../generator/config/config.js";
import { registeredNames } from "../../generator/passes/config-names.js";
import { applyConfig, stillApplies } from "../../generator/passes/index.js";
import { matches } from "../../generator/passes/selection.js";
import { formatType, parseType, TypeNotationError } from "../../generator/passes/type-notation.js";
import type {
  ClassModel,
  FunctionModel,
  LibraryModel,
  Signature,
} from "../../generator/model/model.js";
import type { FfiType } from "../../generator/model/types.js";
import { callable, cls, field, int64, method } from "../emit/models.js";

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

function apply(config: Config, changes: Partial<LibraryModel> = {}) {
  const { libraries, diagnostics } = applyConfig([{ ...library, ...changes }], {
    ...config,
    locate: () => undefined,
  });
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

  test("reach constructors and the functions of modules", () => {
    const any = type("Any");
    const classes = [cls("C", { constructors: [callable({ words: any })] })];
    const modules = [{ kind: "m", functions: [method("run", { x: any }), method("debug")] }];
    const { model, diagnostics } = apply(
      {
        types: {
          "C.constructor": { parameters: { words: "Array<string>" } },
          "m.run": { parameters: { x: "Tensor" } },
        },
        contracts: { "m.run": { x: { ranks: [1] } } },
        renames: { "m.run": "go" },
        exclude: ["m.debug"],
      },
      { classes, modules },
    );
    expect(diagnostics).toEqual([]);
    expect(model.classes[0]!.constructors).toEqual([callable({ words: type("Array<string>") })]);
    const parameters = [{ name: "x", contract: { ranks: [1], stated: true } }];
    expect(model.modules[0]!.functions).toMatchObject([
      { sdkName: "go", signature: { parameters } },
    ]);
  });

  test("declare a module, which stays with the function that returns it", () => {
    const config = {
      include: ["demo.packed"],
      modules: { counter: { add: { parameters: { by: "int64" }, result: "ir.Leaf" }, reset: {} } },
      types: { "demo.packed": { parameters: {}, result: "Module<counter>" } },
    };
    const { model, signature, diagnostics } = apply(config);
    expect(diagnostics).toEqual([]);
    expect(signature("demo.packed").result).toEqual({ kind: "module", moduleKind: "counter" });
    expect(model.modules[0]!.functions.map(({ signature }) => signature)).toEqual([
      fn("", { by: "int64" }, "ir.Leaf").signature,
      fn("", {}, "Any").signature,
    ]);
    expect(registeredNames(model)).toContain("ir.Leaf");

    const warning = { severity: "warning", message: "", subject: "demo.packed" } as const;
    const settings = { ...config, locate: () => undefined };
    const applies = (code: string) => stillApplies({ ...warning, code }, [library], settings);
    expect(["no-metadata", "default-stream"].map(applies)).toEqual([false, true]);
  });

  test.each([
    ["int32", true],
    ["Optional<float64>", true],
    ["string", false],
    ["stream", false],
  ])("as %s, a parameter keeps its default of 0: %s", (text, kept) => {
    const zero = { text: "0", value: { kind: "int", value: "0" } } as const;
    const parameters = [{ name: "x", type: int64, default: zero }];
    const functions = [{ ...fn("f", {}), ...callable(parameters) }];
    const { signature } = apply({ types: { f: { parameters: { x: text } } } }, { functions });
    expect(signature("f").parameters[0]!.default).toEqual(kept ? zero : { text: "0" });
  });

  test("mark functions and classes thread-safe", () => {
    const { model } = apply({ threadSafe: ["demo.l*", "ir.Base"] });
    const marked = [...model.functions, ...model.classes].map((each) => each.threadSafe ?? false);
    expect(marked).toEqual([true, true, false, false, true, false, false]);
  });

  test.each<[Config, string[]]>([
    [{ renames: { "ir.*": "*" } }, ["Base", "Leaf", "Spare", "Mode"]],
    [
      { renames: { "demo.*": "a.b.*", "demo.le*": "*", "demo.packed": "p" } },
      ["a.b.launch", "aves", "p"],
    ],
    [{ renames: { "other.*": "my_lib.do_*" }, naming: "camel" }, ["my_lib.do_f"]],
  ])("%j renames by prefix", (config, names) => {
    const { model, diagnostics } = apply(config);
    const all = [...model.functions, ...model.classes, ...model.enums];
    expect([all.flatMap(({ sdkName }) => sdkName ?? []), diagnostics]).toEqual([names, []]);
  });

  test("a prefix can be a library's namespace, or start its symbols", () => {
    const libraries = ["one_lib", "two"].map((name) => ({
      ...library,
      name,
      functions: [{ ...fn("k_rms_norm", {}), linkage: "symbol" as const }],
    }));
    const renames = { "two.*": "*", "k_*": "*" };
    const applied = applyConfig(libraries, { renames, naming: "camel", locate: () => undefined });
    const names = applied.libraries.map(({ functions }) => functions[0]!.sdkName);
    expect(names).toEqual(["oneLib.rmsNorm", "kRmsNorm"]);
  });

  test.each<[Config, string, string, string]>([
    [{ include: ["dmo.*"] }, "warning", '"dmo.*" in include matches nothing', "inspect"],
    [{ exclude: ["demo.lanch"] }, "warning", "in exclude", '"demo.launch"'],
    [{ renames: { "ir.Leef": "Leaf" } }, "warning", "in renames", '"ir.Leaf"'],
    [{ renames: { demo: "d" } }, "warning", "in renames", '"demo.*": "d.*"'],
    [{ renames: { "dmo.*": "*" } }, "warning", "in renames", "inspect"],
    [{ renames: { "demo.*": "d" } }, "error", "must end in *", '"d.*"'],
    [{ threadSafe: ["ir.Bsae"] }, "warning", "in threadSafe", '"ir.Base"'],
    [{ types: { "other.f": { result: "Module<m>" } } }, "error", 'of kind "m"', "`modules`"],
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
    "Dict<bigint, List<Any>>",
  ])("%s reads back as written", (text) => {
    expect(formatType(type(text))).toBe(text);
  });

  test("any text is a type or a clear error", () => {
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
