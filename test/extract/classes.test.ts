import { expect, test } from "vitest";
import { linkUnits } from "../../generator/frontend/cpp/extract/link.js";
import { extract, named, parametersOf, RECENT_RELEASE, show, showType } from "./reading.js";

const { bindings, diagnostics } = linkUnits([extract("classes.cc")]);
const find = (name: string) => named(bindings.classes, `geometry.${name}`);

test("the fixture reads cleanly", () => {
  expect(diagnostics).toEqual([]);
});

test("ancestors are listed though nothing registers them, and other classes are not", () => {
  expect(find("Circle")).toMatchObject({
    parent: "geometry.Round",
    cppName: "geometry::CircleObj",
    reflected: true,
    doc: { text: "A circle." },
  });
  expect(find("Round")).toMatchObject({ parent: "geometry.Figure", reflected: false });
  expect(find("Figure")).toMatchObject({
    parent: "ffi.Object",
    doc: { text: "Anything that can be drawn." },
  });
  expect(bindings.classes.map(({ typeKey }) => typeKey)).not.toContain("geometry.NeverMentioned");
});

test("fields keep their order, flags, docs and metadata", () => {
  const { fields } = find("Circle");
  expect(fields.map((f) => [f.name, showType(f.type), f.writable, f.init, f.hasDefault])).toEqual([
    ["radius", "f64", true, "positional", false],
    ["color", "i32", false, "positional", true],
  ]);
  expect(fields.map(({ doc }) => doc?.text)).toEqual(["In metres.", "Packed RGB."]);
  expect(fields[0]!.metadata).toEqual({ unit: "m" });
});

test("instance methods leave out self", () => {
  expect(find("Circle").methods.map((m) => [m.name, m.static, show(m)])).toEqual([
    ["area", false, "(scale: f64) => f64"],
    ["wider", false, "(than: f64) => bool"],
    ["unit", true, "() => geometry.Figure?"],
  ]);
});

test("overloads repeat a name, and init takes its names from the C++ constructor", () => {
  const { methods, constructors } = find("Box");
  expect(methods.map((m) => m.name + show(m))).toEqual([
    "grow(by: i32) => i32",
    "grow(to: string) => i32",
  ]);
  expect(constructors.map(show)).toEqual([
    "(side: i64) => geometry.Box",
    "(width: f64, height: f64) => geometry.Box",
  ]);
  expect(parametersOf(constructors[1]!)[1]!.doc).toBe("How tall.");
});

test.each(
  Object.entries({
    Circle: true,
    Unsafe: true,
    InitializedField: true,
    Box: false,
    NeedsArgument: false,
    NeedsField: false,
    DeletedByField: false,
    Abstract: false,
  }),
)("whether %s gets a constructor from its fields: %s", (name, expected) => {
  expect(find(name).fieldConstructor).toBe(expected && RECENT_RELEASE);
});

test.runIf(RECENT_RELEASE)("kw_only, init(false) and overload_cast are read", () => {
  expect(find("Options").fields).toMatchObject([
    { name: "keyword", init: "keyword", hasDefault: true },
    { name: "hidden", init: "none", hasDefault: false },
  ]);
  expect(find("Options").methods.map(show)).toEqual(["(index: i32) => i32"]);
  expect(find("OptedOut").fieldConstructor).toBe(false);
});

test.runIf(RECENT_RELEASE)("a reflected enum lists its entries", () => {
  expect(find("Side")).toMatchObject({ parent: "ffi.Enum", entries: ["Left", "Right"] });
});

test("a module lists its vtable, and what its GetFunction answers by hand", () => {
  expect(bindings.modules).toMatchObject([{ kind: "canvas", doc: { text: "Draws figures." } }]);
  const { functions } = bindings.modules[0]!;
  expect(functions.map((f) => `${f.name} ${show(f)}`)).toEqual([
    "clear packed",
    "draw (figure: geometry.Figure?) => bool",
    "reset packed",
    "resize (pixels: i32) => void",
  ]);
  expect(named(functions, "draw").doc!.text).toBe("Draws one.");
});
