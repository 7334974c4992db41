import { expect, test } from "vitest";
import { linkUnits } from "../../generator/frontend/cpp/extract/link.js";
import { extract, named, parametersOf, RECENT_RELEASE, show, showType } from "./reading.js";

const { bindings, diagnostics } = linkUnits([extract("types.cc")]);
const find = (name: string) => named(bindings.functions, name);

test.each(
  Object.entries({
    Scalars: "bool; i8; u16; i32; u32; i64; u64; f32; f64",
    Texts: "string; string; raw string; bytes; raw bytes",
    Values: "tensor; view; view; dtype; device; pointer; any; any",
    Containers:
      "optional<i32>; array<string>; shape; tuple<i32, bool>; map<string, f32>; " +
      "variant<i32, string>; list<i32>; dict<string, any>",
    Standard:
      "optional<i32>; array<bool>; array<i32>[3]; tuple<i32, bool>; map<i32, bool>; " +
      "map<i32, bool>; variant<i32, bool>",
    Callables: "function; (i32) => bool; () => void; error; module",
    Objects:
      "ffi.Object?; geometry.Figure?; optional<geometry.Figure>; geometry.Figure; " +
      "geometry.Figure?; geometry.Length or i64 or string",
    Streams: "stream pointer; stream pointer; stream pointer; stream int; i64; i64; pointer; i32",
    MaybeStreams: "optional<stream pointer>; optional<stream pointer>; optional<pointer>",
    Traits: "dtype; f64; any",
    "runtime::Derived": "tensor",
    "graph::Node": "graph.Tensor?",
  }),
)("%s", (name, expected) => {
  expect(parametersOf(find(name)).map(({ type }) => showType(type))).toEqual(expected.split("; "));
});

test.runIf(RECENT_RELEASE)("an ObjectPtr may be null, and an Arc may not", () => {
  expect(show(find("Owners"))).toBe("(geometry.Figure?, geometry.Figure) => void");
});

test("Expected is kept in the result", () => {
  expect(show(find("Callables"))).toMatch(/=> expected<i32>$/);
});

test("enums are listed with exact values", () => {
  expect(show(find("Enums"))).toBe("(enum Layout) => enum Wide");
  expect(bindings.enums).toMatchObject([
    {
      name: "Layout",
      underlying: { bits: 8, signed: false },
      doc: { text: "How elements are laid out." },
      enumerators: [
        { name: "kRows", value: "0", doc: "Row after row." },
        { name: "kColumns", value: "200" },
      ],
    },
    { name: "Wide", enumerators: [{ name: "kTop", value: "18446744073709551615" }] },
  ]);
});

test.each([
  ["Values", "Tensor", "tvm::ffi::Tensor", ["namespace tvm::ffi"]],
  ["graph::Node", "Tensor", "graph::Tensor", ["namespace graph"]],
  [
    "runtime::Derived",
    "Tensor",
    "runtime::Tensor",
    ["namespace runtime", "base class tvm::ffi::Tensor"],
  ],
  ["imported::Used", "Tensor", "tvm::ffi::Tensor", ["using-declaration tvm::ffi::Tensor"]],
  [
    "imported::Aliased",
    "Matrix",
    "runtime::Tensor",
    ["alias imported::Matrix", "base class tvm::ffi::Tensor"],
  ],
])("in %s, %s resolves to %s", (name, spelled, resolved, path) => {
  const resolution = parametersOf(find(name))[0]!.resolution!;
  const steps = resolution.path.map((step) => `${step.via} ${step.name}`);
  expect({ ...resolution, path: steps }).toEqual({ spelled, resolved, path });
});

test("what cannot be bound, or only weakly, is reported", () => {
  expect(diagnostics.map(({ severity, code, subject }) => [severity, code, subject])).toEqual([
    ["warning", "opaque-type-traits", undefined],
    ["error", "unsupported-type", "Foreign"],
    ["error", "type-too-large", "TooDeep"],
  ]);
  expect(bindings.unbound.map(({ reason }) => reason)).toEqual([
    "in parameter 3, 'tiles::Tensor<float>' cannot cross the FFI",
    expect.stringContaining("32 levels"),
  ]);
  expect(show(find("Deep"))).toContain("array<".repeat(32));
});
