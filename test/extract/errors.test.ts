import { describe, expect, test } from "vitest";
import { named, show, snippetReader } from "./reading.js";

const read = snippetReader();

/** Line 2 holds the declarations and line 3 the init block. */
const source = (declarations: string, chain: string) => `#include "shapes.h"
using namespace geometry; ${declarations}
TVM_FFI_STATIC_INIT_BLOCK() { reflect::GlobalDef()${chain}; }
`;
const F = '.def("f", F)';

describe("an error that could touch a registration is an error", () => {
  test.each([
    ["an unknown parameter type", "int F(Missing x) { return 0; }", F, 2],
    ["an unknown result type", "Missing F(int x);", F, 2],
    ["an unknown type behind an alias", "typedef Missing T; int F(T x);", F, 2],
    ["an unknown template argument", "int F(ffi::Array<Missing> x);", F, 2],
    ["an undeclared function", "", F, 3],
    ["an overloaded function", "int F(int); int F(double);", F, 3],
    ["a deduced result", "auto F() { return missing(); }", F, 2],
    ["a deduced lambda", "", '.def("f", [](int x) { return x + missing; })', 3],
    ["a dropped return statement", "", '.def("f", [](int x) { return x +; })', 3],
    ["a deduced helper", "auto G() { return 1 +; }", '.def("f", [] { return G(); })', 2],
    ["a helper of the init block", "void G() { missing(); }", "; G()", 2],
    ["a hook for another file", 'void G() { reflect::GlobalDef().def("g", missing); }', "", 2],
    ["a brace left open", "void G() { if (true) {", '.def("f", [] {})', 3],
    ["an export of nothing", "TVM_FFI_DLL_EXPORT_TYPED_FUNC(f, Missing);", "", 2],
    ["#error in a body", "void G() {\n#error unsupported\n}", "", 3],
  ])("%s", (_, declarations, chain, line) => {
    const { diagnostics, bindings } = read(source(declarations, chain));
    const error = diagnostics.find(({ severity }) => severity === "error");
    expect(error).toMatchObject({ location: { line }, remedy: expect.any(String) });
    expect(bindings.functions.map(show).join()).not.toContain("(x: i32) => i32");
  });

  test("a missing header is named, with the remedy", () => {
    expect(read('#include "shapes.h"\n#include "absent.h"\n').diagnostics).toMatchObject([
      {
        severity: "error",
        code: "missing-header",
        message: "'absent.h' file not found",
        location: { line: 2 },
        remedy: expect.stringContaining("-I"),
      },
    ]);
  });
});

describe("an error in a body that decides no signature is one warning", () => {
  test.each([
    ["a registered function", "int F(int x) { missing(); return also_missing; }", F],
    ["a lambda with a written result", "", '.def("f", [](int x) -> int { return missing; })'],
    ["a deduced lambda inside one", "int F(int x) { return [] { return missing; }(); }", F],
    ["a method", "struct S { void M() { Missing m; } }; int F(int x);", F],
    ["a template", "template <class T> void G() { 1 +; } int F(int x);", F],
    [
      "a template's instance",
      "template <class T> struct S { typename T::X x; }; int F(int x) { S<int> s; return x; }",
      F,
    ],
  ])("%s", (_, declarations, chain) => {
    const { diagnostics, bindings } = read(source(declarations, chain));
    expect(diagnostics).toMatchObject([{ severity: "warning", code: "error-in-body" }]);
    expect(show(named(bindings.functions, "f"))).toBe("(x: i32) => i32");
  });
});

describe("an ambiguous Tensor", () => {
  const ambiguous = (rival: string) =>
    source(
      `namespace rival { ${rival} } using namespace rival; using namespace tvm::ffi; void F(Tensor t);`,
      F,
    );

  test.each([
    ["struct Tensor {};", false, false],
    ["template <class T> struct Tensor {};", false, false],
    ["using Tensor = Figure;", true, false],
    ["struct Tensor : ffi::Tensor {};", true, true],
    ["namespace deep { struct Tensor : ffi::Tensor {}; } using deep::Tensor;", true, true],
  ])("lists every candidate beside %s", (rival, crosses, isTensor) => {
    const text = ambiguous(rival);
    const { diagnostics, findings } = read(text);
    const [finding] = findings;
    expect(finding!.range!.start).toBe(text.indexOf("Tensor t)"));
    expect(
      finding!.candidates.toSorted((a, b) => a.qualifiedName.localeCompare(b.qualifiedName)),
    ).toMatchObject([
      { qualifiedName: "rival::Tensor", location: { line: 2 }, crosses, isTensor },
      { qualifiedName: "tvm::ffi::Tensor", crosses: true, isTensor: true },
    ]);
    const error = diagnostics.find(({ code }) => code === "ambiguous-name")!;
    expect(error.severity).toBe("error");
    expect(error.notes).toHaveLength(2);
    expect(error.remedy!.includes("lint --fix")).toBe(!crosses);
  });
});

describe("on a precompiled header", () => {
  test("TypeTraits inside it still count", () => {
    const { bindings } = read(source("void F(Length x);", F));
    expect(show(bindings.functions[0]!)).toBe("(x: geometry.Length or i64 or string) => void");
  });

  test("a BOM and CRLF change nothing, and a Latin-1 comment only its own letters", () => {
    const text = source("\n/**\n * Café.\n * @param x Größe.\n */\nvoid F(int x);", F);
    const clean = read(text).bindings;
    expect(clean.functions[0]!.doc).toEqual({ text: "Café." });
    expect(read(`\uFEFF${text.replaceAll("\n", "\r\n")}`).bindings).toEqual(clean);
    const [latin1] = read(Buffer.from(text, "latin1")).bindings.functions;
    expect([show(latin1!), latin1!.doc!.text]).toEqual([
      "(x: i32) => void",
      expect.stringMatching(/^Caf.\.$/),
    ]);
  });

  test("a chain of a thousand links is read whole", () => {
    const links = Array.from({ length: 1000 }, (_, index) => `\n.def("f${index}", F)`);
    expect(read(source("void F();", links.join(""))).bindings.functions).toHaveLength(1000);
  });
});
