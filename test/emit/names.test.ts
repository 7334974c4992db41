import { join } from "node:path";
import fc from "fast-check";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import type { Bindings } from "../../generator/model/model.js";
import type { FfiType } from "../../generator/model/types.js";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { compilerErrors, SAME } from "./compiler.js";
import {
  cls,
  emit,
  emitInto,
  emitTexts,
  field,
  fn,
  int32,
  int64,
  method,
  modelOf,
  object,
  staticMethod,
  string,
  symbol,
  tensor,
} from "./models.js";

const KEYWORDS: string[] = [];
for (let kind = ts.SyntaxKind.FirstKeyword; kind <= ts.SyntaxKind.LastKeyword; kind++) {
  KEYWORDS.push(ts.tokenToString(kind)!);
}
const OURS = "ffi t sdk library runtime load index api bindings fields modules args".split(" ");
const JAVASCRIPTS = `__proto__ __esModule then name length prototype dispose typeKey toString eval
  arguments globalThis exports Object Map ReadonlyMap Record Readonly Promise Error Uint8Array Tensor
  Parameters toJSON`;
const NOT_IDENTIFIERS = ["a+b", "x86-64", "1st", "größe", "𝒳", "a b", "'\"`", "*/", "\u2028", "\\"];
const NAMES = [...KEYWORDS, ...OURS, ...JAVASCRIPTS.split(/\s+/), ...NOT_IDENTIFIERS];
const MOVED_AT_TOP = ["load", "then", "default", "__proto__", "__esModule"];

const project = temporaryProject();
const at = (line: number) => ({ file: "/project/a.cc", line, column: 1 });
const member = (name: string) => `[${JSON.stringify(name)}]`;
const top = (name: string) => `sdk${member(MOVED_AT_TOP.includes(name) ? `${name}_` : name)}`;

/** A signature that mentions every built-in type that a user's name could hide. */
const builtIns: Record<string, FfiType> = {
  map: { kind: "map", key: string, value: tensor },
  bytes: { kind: "bytes", raw: false },
  error: { kind: "error" },
};
const BUILT_IN_ARGUMENTS = "new Map<string, Float32Array>(), new Uint8Array(), new Error()";

let count = 0;
async function expectToCompile(bindings: Partial<Bindings>, lines: string[]) {
  const name = `case${count++}`;
  await emitInto(join(project, name), modelOf({ demo: bindings }));
  const program = [`import * as sdk from "./${name}/index.js";`, SAME, ...lines].join("\n");
  writeFiles(project, { [`${name}.ts`]: program });
  expect(compilerErrors(project, [`${name}.ts`])).toEqual([]);
}

describe("any name", () => {
  test("can be a function, at the top and in a namespace", async () => {
    const functions = NAMES.flatMap((name) => [
      symbol(name, builtIns, int32),
      fn(`space.${name}`, {}, string),
    ]);
    const calls = NAMES.flatMap((name) => [
      `${top(name)}.async(${BUILT_IN_ARGUMENTS}).then((n) => n.toFixed());`,
      `sdk.space${member(name)}().charAt(0);`,
    ]);
    await expectToCompile({ functions }, calls);
  });

  test("can be a class, and a namespace of classes", async () => {
    const keys = NAMES.flatMap((name) => [name, `${name}.Inner`, `space.${name}`]);
    const classes = keys.map((key) => cls(key, { methods: [method("take", builtIns)] }));
    const functions = keys.map((key, index) => fn(`space.make${index}`, {}, object(key)));
    const paths = NAMES.flatMap((name) => [
      top(name),
      `${top(name)}.Inner`,
      `sdk.space${member(name)}`,
    ]);
    const checks = paths.flatMap((path, index) => [
      `const made${index} = sdk.space.make${index}(), class${index} = ${path};`,
      `same<typeof made${index}, typeof class${index}.prototype>();`,
      `made${index}.take(${BUILT_IN_ARGUMENTS});`,
    ]);
    await expectToCompile({ classes, functions }, checks);
  });

  test("can be a member or a parameter", async () => {
    const parameters = [...NAMES, ...NAMES, undefined, "arg0"].map((name) => ({
      name,
      type: int32,
    }));
    const identifiers = NAMES.filter((name) => /^\w+$/.test(name));
    const methods = NAMES.map((name) => method(name, {}, string));
    const bindings = {
      functions: [fn("wide", parameters)],
      classes: [
        cls("Fields", { fieldConstructor: true, fields: NAMES.map((name) => field(name, int32)) }),
        cls("Methods", { methods: [...methods, ...NAMES.map((name) => staticMethod(name))] }),
        cls("Entries", { entries: NAMES }),
      ],
      enums: [
        {
          name: "Plain",
          underlying: int32,
          enumerators: identifiers.map((name, index) => ({ name, value: String(index) })),
        },
      ],
      modules: [{ kind: "view", functions: methods }],
    };
    await expectToCompile(bindings, [
      `same<Parameters<typeof sdk.wide>["length"], ${parameters.length}>();`,
      'same<sdk.Fields["name" | "then" | "a+b" | "typeKey_" | "constructor_"], number>();',
      'same<ReturnType<sdk.Methods["new" | "dispose_" | "then_" | "__proto___"]>, string>();',
      'same<ReturnType<sdk.modules.view["new" | "delete"]>, string>();',
      "sdk.Methods.name(), sdk.Methods.length(), sdk.Methods.prototype_();",
    ]);
  });
});

test("types resolve to the right class however namespaces hide each other", async () => {
  const segment = fc.constantFrom("a", "b", "async", "ffi", "sdk", "Map", "a-b", "class");
  const path = fc.array(segment, { minLength: 1, maxLength: 3 }).map((names) => names.join("."));
  const trees = fc.uniqueArray(path, { minLength: 25, maxLength: 25 });
  for (const keys of fc.sample(trees, { seed: 1, numRuns: 2 })) {
    const value = (key: string) => `sdk${key.split(".").map(member).join("")}`;
    const next = (index: number) => keys[(index + 1) % keys.length]!;
    const classes = keys.map((key, index) =>
      cls(key, { parent: index % 3 ? next(index) : "ffi.Object" }),
    );
    const functions = keys.map((key, index) => fn(key, builtIns, object(next(index))));
    const checks = keys.flatMap((key, index) => [
      `const made${index} = ${value(key)}(${BUILT_IN_ARGUMENTS});`,
      `const class${index} = ${value(next(index))};`,
      `same<typeof made${index}, typeof class${index}.prototype>();`,
    ]);
    await expectToCompile({ classes, functions }, checks);
  }
});

test("a child may redeclare its parent's members with other types, and stays a subtype", async () => {
  const classes = [
    cls("Early", { methods: [method("run")] }),
    cls("Late", {
      parent: "Early",
      methods: [method("async", {}, int32), method("toString", { a: int32 })],
    }),
    cls("Base", {
      fields: [field("id", int64, { writable: true }), field("next", object("Base"))],
      methods: [
        method("size", {}, int32),
        method("kind"),
        method("add", { a: int32, b: int32 }),
        method("toString", {}, string),
        staticMethod("make", { n: int32 }),
        staticMethod("count"),
      ],
    }),
    cls("Child", {
      parent: "Base",
      fields: [field("id", string), field("next", object("Child")), field("kind", string)],
      methods: [
        method("size", {}, string),
        method("add", { x: int32, y: int32 }),
        staticMethod("make", { text: string }),
      ],
    }),
  ];
  await expectToCompile({ classes }, [
    "declare const child: sdk.Child;",
    "export const base: sdk.Base = child;",
    "child.add({ x: 1, y: 2 }), child.async.add({ a: 1, b: 2 }), child.async.toString();",
    "declare const late: sdk.Late;",
    "late.async().toFixed(), late.toString_(1);",
    'same<sdk.Child["id" | "kind_"], string>();',
    'same<sdk.Base["id"], bigint | string>();',
    'same<sdk.Base["next"], sdk.Base>();',
    'same<sdk.Child["next"], sdk.Child>();',
    'child.size().charAt(0), sdk.Child.make("x"), sdk.Base.make(1), sdk.Child.count();',
  ]);
});

test("the names that the declarations make up avoid the library's own", async () => {
  const shared = { type: tensor, contract: { same: { dtype: "T" } } };
  const taken = ["FArguments", "XTensor", "XDType", "ExprLike"];
  const expr: FfiType = { kind: "object", typeKey: "ir.Expr", nullable: true, accepts: [int32] };
  const parameters = [
    { name: "x", ...shared },
    { name: "y", ...shared },
    ...taken.map((name) => ({ name, type: object(name) })),
  ];
  const bindings = {
    classes: [...taken, "ir.Expr"].map((key) => cls(key)),
    functions: [
      fn("f", parameters),
      fn("F", { a: expr, b: expr, c: expr }, expr),
      fn("g", { a: int32, b: int32 }),
      fn("g.g", { c: int32, d: int32 }),
    ],
  };
  await expectToCompile(bindings, [
    ...taken.map((name, index) => `same<Parameters<typeof sdk.f>[${index + 2}], sdk.${name}>();`),
    "same<sdk.ExprLike_, sdk.ir.Expr | number>();",
    "same<ReturnType<typeof sdk.F>, sdk.ir.Expr | null>();",
    "sdk.F({ a: 1, b: null, c: 2 });",
    "sdk.g.async({ a: 1, b: 2 }), sdk.g.g.async({ c: 1, d: 2 });",
  ]);
});

describe("a collision is an error that names both sites", () => {
  const first = { location: at(1) };
  const second = { location: at(2) };
  const pair = (a: string, b: string) => [fn(a, {}, int32, first), fn(b, {}, int32, second)];
  const fields = [field("a_b", int32, first), field("aB", int32, second)];
  const [global, other] = pair("run", "run");

  test.each([
    ["camel case", { demo: { functions: pair("x.a_b", "x.aB") } }, { naming: "camel" as const }],
    ["members", { demo: { classes: [cls("C", { fields })] } }, { naming: "camel" as const }],
    ["a rename", { demo: { functions: pair("a", "b") } }, { renames: { b: "a" } }],
    [
      "classes",
      { demo: { classes: [cls("A", first), cls("B", second)] } },
      { renames: { B: "A" } },
    ],
    ["a symbol", { demo: { functions: [global!, { ...other!, linkage: "symbol" as const }] } }, {}],
    ["two libraries", { a: { functions: [global!] }, b: { functions: [other!] } }, {}],
  ])("%s", async (_, libraries, options) => {
    const { files, diagnostics } = await emit(modelOf(libraries), options);
    expect(files).toEqual([]);
    expect(diagnostics).toMatchObject([
      { severity: "error", code: "name-collision", ...second, notes: [first] },
    ]);
  });
});

test("a name that gets a suffix is reported, and takes no other's place", async () => {
  const enums = [{ name: "Mode", underlying: int32, enumerators: [{ name: "kA", value: "0" }] }];
  const classes = [cls("C", { methods: [method("dispose"), method("dispose_", {}, string)] })];
  const functions = [symbol("load"), symbol("load_"), symbol("Mode")];
  const { diagnostics } = await emit(modelOf({ demo: { functions, enums, classes } }));
  expect(diagnostics.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    expect.stringMatching(/^warning: enum "Mode" is Mode_ in the SDK/),
    expect.stringMatching(/^warning: exported symbol "load" is load__ in the SDK/),
    expect.stringMatching(/^warning: method "C.dispose" is dispose__ in the SDK/),
  ]);
});

test("an enumerator that no number can hold is left out, with a warning", async () => {
  const enumerators = [
    { name: "kSmall", value: "9007199254740991" },
    { name: "kHuge", value: "9007199254740993" },
  ];
  const model = modelOf({ demo: { enums: [{ name: "Big", underlying: int64, enumerators }] } });
  expect((await emit(model)).diagnostics).toMatchObject([{ code: "inexact-enumerator" }]);
  expect((await emitTexts(model))["bindings.ts"]).toContain("({ kSmall: 9007199254740991 })");
});
