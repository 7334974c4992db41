import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import {
  summarizeVerifyReport,
  isMismatch,
  verifyLibrary,
  type Comparison,
} from "../../generator/frontend/binary/index.js";
import { listLibrary } from "../../generator/frontend/binary/list-library.js";
import { compareWithListing } from "../../generator/frontend/binary/verify.js";
import type { Bindings, Signature } from "../../generator/model/model.js";
import type { FfiType } from "../../generator/model/types.js";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { compileFixture } from "../support/compile.js";
import { ffiGen } from "../support/processes.js";
import { oddLibrary, RECORDS_OVERLOADS, SHOP_SOURCE, shopLibrary } from "./libraries.js";

const BOOL: FfiType = { kind: "bool" };
const INT: FfiType = { kind: "int", bits: 32, signed: true };
const NOTHING: Bindings = { functions: [], classes: [], enums: [], modules: [], unbound: [] };

let shop: Bindings;
beforeAll(async () => {
  const options = { includeDirectories: [], defines: [], flags: [] };
  shop = (await readSources([SHOP_SOURCE], options)).bindings;
});

const line = ({ kind, name, status, detail }: Comparison) =>
  `${kind} ${name} ${status}${detail ? `: ${detail}` : ""}`;
const named = <T extends { name: string }>(items: T[], name: string) =>
  items.find((each) => each.name === name)!;
const signature = (b: Bindings, name: string) => named(b.functions, name).signature as Signature;
const item = (b: Bindings) => b.classes.find(({ typeKey }) => typeKey === "shop.Item")!;
const without = <T extends { name: string }>(items: T[], name: string) =>
  items.splice(items.indexOf(named(items, name)), 1);

test("sources agree with their own library, but for what has no metadata", async () => {
  const report = await verifyLibrary(shop, [shopLibrary()]);
  expect(report.ok).toBe(true);
  expect(report.comparisons.filter(({ status }) => status !== "agrees").map(line)).toEqual([
    "function shop.anything untyped",
    "export plain unchecked: the library has no metadata for it",
    ...(RECORDS_OVERLOADS
      ? []
      : [
          "method shop.Book.parse unchecked: TVM-FFI before 0.1.13 records only the first overload",
        ]),
    "enum shop::Size unchecked: a library records nothing about enums",
  ]);
  expect(summarizeVerifyReport(report)).toBe(
    RECORDS_OVERLOADS
      ? "16 agree, 1 untyped in C++ too, 2 unchecked, 0 unbound, 0 mismatched"
      : "15 agree, 1 untyped in C++ too, 3 unchecked, 0 unbound, 0 mismatched",
  );
});

describe("finds, and finds only,", () => {
  const cases: [RegExp, (bindings: Bindings) => unknown][] = [
    [/^function shop.scale not-in-sources/, (b) => without(b.functions, "shop.scale")],
    [/^export scale not-in-sources/, (b) => without(b.functions, "scale")],
    [
      /^function shop.new not-in-library/,
      (b) => b.functions.push({ name: "shop.new", linkage: "global", signature: "packed" }),
    ],
    [/number of parameters is 1 .* but 2/, (b) => signature(b, "scale").parameters.pop()],
    [
      /shop.scale differs: parameter 2 \(times\) is bool in the sources, but int in the library/,
      (b) => (signature(b, "shop.scale").parameters[1]!.type = BOOL),
    ],
    [/the result is int .* but float/, (b) => (signature(b, "shop.scale").result = INT)],
    [
      /is tensor in the sources, but tensor view/,
      (b) => (signature(b, "shop.launch").parameters[0]!.type = { kind: "tensor", view: false }),
    ],
    [
      /is optional<class shop.Book> .* but optional<class shop.Item>/,
      (b) => {
        const value: FfiType = { kind: "object", typeKey: "shop.Book", nullable: true };
        signature(b, "shop.first").result = { kind: "optional", value };
      },
    ],
    [
      /is array\[3\]<float> .* but array\[2\]<float>/,
      (b) => Object.assign(signature(b, "shop.corner").parameters[0]!.type, { length: 3 }),
    ],
    [/is untyped .* but typed/, (b) => (named(b.functions, "shop.count").signature = "packed")],
    [
      /is typed .* but untyped/,
      (b) => (named(b.functions, "shop.anything").signature = { parameters: [], result: INT }),
    ],
    [/^class shop.Item not-in-sources/, (b) => (item(b).reflected = false)],
    [/^class shop.Item differs: the parent/, (b) => (item(b).parent = "shop.Book")],
    [/constructor from fields is generated/, (b) => (item(b).fieldConstructor = true)],
    [/entries is \[Red\]/, (b) => item(b).entries.push("Red")],
    [/^field shop.Item.stock not-in-sources/, (b) => without(item(b).fields, "stock")],
    [/stock differs: the type is bool/, (b) => (named(item(b).fields, "stock").type = BOOL)],
    [/label differs: writable is true/, (b) => (named(item(b).fields, "label").writable = true)],
    [/^method shop.Item.worth not-in-sources/, (b) => without(item(b).methods, "worth")],
    [/worth differs: static is true/, (b) => (named(item(b).methods, "worth").static = true)],
    [
      /^method shop.Book.parse not-in-sources/,
      (b) => b.classes[0]!.methods.splice(RECORDS_OVERLOADS ? 1 : 0),
    ],
    [/^constructor shop.Item not-in-sources/, (b) => item(b).constructors.pop()],
    [
      /^constructor shop.Item differs: parameter 1/,
      (b) => ((item(b).constructors[0]!.signature as Signature).parameters[0]!.type = INT),
    ],
  ];

  let listing;
  beforeAll(async () => {
    listing = await listLibrary([shopLibrary()]);
  });

  test.each(cases)("%s", (expected, change) => {
    // Through JSON, so that no two parts of the copy share a type.
    const changed = JSON.parse(JSON.stringify(shop));
    change(changed);
    const { ok, comparisons } = compareWithListing(changed, listing, 0);
    expect(comparisons.filter(isMismatch).map(line)).toEqual([expect.stringMatching(expected)]);
    expect(ok).toBe(false);
  });
});

test("an overload that the library lacks is a mismatch, unless its release records only one", async () => {
  const changed = structuredClone(shop);
  const { methods, constructors } = item(changed);
  methods.push(named(methods, "worth"));
  constructors.push(constructors[0]!);
  const { comparisons } = await verifyLibrary(changed, [shopLibrary()]);
  const extra = comparisons.filter((c) => c.name.startsWith("shop.Item") && c.status !== "agrees");
  const expected = RECORDS_OVERLOADS ? "not-in-library" : "unchecked";
  expect(extra.map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    `method ${expected}`,
    `constructor ${expected}`,
  ]);
});

test("missing, damaged and unknown metadata never agree", async () => {
  const functions = ["odd.bare", "odd.damaged", "odd.future"].map((name) => ({
    name,
    linkage: "global" as const,
    signature: { parameters: [{ type: INT }], result: INT },
  }));
  const report = await verifyLibrary({ ...NOTHING, functions }, [oddLibrary("STRANGE_METADATA")]);
  expect(report.comparisons.map(line)).toEqual([
    "function odd.bare unchecked: the library has no metadata for it",
    "function odd.damaged unchecked: its metadata cannot be read: it is not valid JSON",
    "function odd.future unchecked: parameter 1 has the unknown type Quaternion",
  ]);
});

test("what the generator rejected with a reason is unbound, not missing", async () => {
  const unbound = [{ name: "shop.scale", reason: "some reason" }];
  const functions = shop.functions.filter(({ name }) => name !== "shop.scale");
  const report = await verifyLibrary({ ...shop, functions, unbound }, [shopLibrary()]);
  expect(report.ok).toBe(true);
  expect(report.comparisons.map(line)).toContain("function shop.scale unbound: some reason");
});

test("an earlier file is a dependency, until the sources register one of its names", async () => {
  const files = [oddLibrary("STRANGE_METADATA"), shopLibrary()];
  expect((await verifyLibrary(shop, files)).ok).toBe(true);
  const bare = { name: "odd.bare", linkage: "global", signature: "packed" } as const;
  const report = await verifyLibrary({ ...shop, functions: [bare, ...shop.functions] }, files);
  expect(report.comparisons.filter(isMismatch).map(line)).toEqual([
    "function odd.damaged not-in-sources",
    "function odd.future not-in-sources",
  ]);
});

test("the command exits 0 on agreement, and 1 with the place of each mismatch", async () => {
  const verify = (library: string) => ffiGen(["verify", SHOP_SOURCE, "--lib", library]);
  expect((await verify(shopLibrary())).status).toBe(0);
  const { status, stdout, stderr } = await verify(oddLibrary("STRANGE_METADATA"));
  expect(status).toBe(1);
  expect(stdout + stderr).toMatch(
    /shop\.cc:\d+:\d+: error: function shop\.scale is in the sources/,
  );
});

test("what a set-up function registers is compared after calling it, and is unchecked without", async () => {
  const source = join(import.meta.dirname, "../runtime/fixtures/loading.cc");
  const library = compileFixture(source, { flags: ["-g"] });
  const late = (name: string) => ({
    name,
    linkage: "global" as const,
    signature: { parameters: [], result: INT },
    registeredBy: ["set_up"],
  });
  const setUp = { parameters: [], result: { kind: "void" as const } };
  const functions = [
    late("loading.late"),
    late("loading.never"),
    { name: "set_up", linkage: "symbol" as const, signature: setUp },
  ];
  const outcomes = async (callSetUps: boolean) => {
    const report = await verifyLibrary({ ...NOTHING, functions }, [library], { callSetUps });
    return report.comparisons.filter(({ kind }) => kind === "function").map(({ status }) => status);
  };
  expect(await outcomes(true)).toEqual(["agrees", "not-in-library"]);
  expect(await outcomes(false)).toEqual(["unchecked", "unchecked"]);
});
