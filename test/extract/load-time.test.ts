import { describe, expect, test } from "vitest";
import { show, snippetReader } from "./reading.js";

const read = snippetReader();

const source = (declarations: string, block = "") => `#include "shapes.h"
using namespace geometry;
int Id(int x);
#define ADD(name) reflect::GlobalDef().def(name, Id)
${declarations}
TVM_FFI_STATIC_INIT_BLOCK() { ${block}; }
`;

/** The names that are bound, then each diagnostic. */
function outcome(...sources: string[]) {
  const { bindings, diagnostics } = read(...sources);
  return [
    ...bindings.functions.map(({ name }) => name),
    ...diagnostics.map(({ code, subject }) => `${code} ${subject ?? ""}`.trim()),
  ];
}

const PLUGINS = `
  struct Plugin { virtual void Install() { ADD("base"); } };
  struct Own : Plugin { void Install() override { ADD("own"); } };`;

describe("what runs at load is bound", () => {
  test.each([
    ["a std::function", "void Run(std::function<void()> f) { f(); }", 'Run([] { ADD("a"); })'],
    ["a lambda as a pointer", "void Run(void (*f)()) { f(); }", 'Run([] { ADD("a"); })'],
    [
      "a function given to call_once",
      "#include <mutex>\nvoid Add(const char* name) { ADD(name); } std::once_flag once;",
      'std::call_once(once, Add, "a")',
    ],
    ["make_unique", "struct R { R(const char* name) { ADD(name); } };", 'std::make_unique<R>("a")'],
    ["a constructor with a result", '[[gnu::constructor]] int F() { ADD("a"); return 0; }', ""],
    [
      "a method of a template's argument",
      'struct Op { void Register() { ADD("a"); } }; template <class T> void F() { T().Register(); }',
      "F<Op>()",
    ],
    [
      "a name from a function template",
      'template <int N> std::string Name() { return N == 1 ? "a" : "b"; }',
      "ADD(Name<1>().c_str())",
    ],
  ])("%s", (_, declarations, block) => {
    expect(outcome(source(declarations, block))).toEqual(["a"]);
  });

  test("a generic lambda that a template calls for each type", () => {
    const { bindings, diagnostics } = read(
      source(
        'template <class F> void ForEach(F f) { f(1.0f, "float"); f(1, "int"); }',
        "ForEach([](auto t, const char* name) { reflect::GlobalDef().def(name, [](decltype(t)) {}); })",
      ),
    );
    expect(diagnostics).toEqual([]);
    expect(bindings.functions.map((f) => f.name + show(f))).toEqual([
      "float(f32) => void",
      "int(i32) => void",
    ]);
  });

  test("a virtual call runs the override of the class that was made", () => {
    const block = "std::unique_ptr<Plugin> plugin = std::make_unique<Own>(); plugin->Install()";
    expect(outcome(source(PLUGINS, block))).toEqual(["own"]);
    expect(outcome(source(PLUGINS, "Own().Plugin::Install()"))).toEqual(["base"]);
  });

  test("a header's init block and static member, also through -isystem", () => {
    expect(outcome(source("#include <vendor.h>"))).toEqual(["vendor.block", "vendor.member"]);
  });

  test("another file's function that registers through an alias, a macro or a helper", () => {
    const shared = "using Table = reflect::GlobalDef; void A(Table& t), B(int); bool C();";
    const other = `${shared}
      void A(Table& t) { t.def("alias", Id); }
      #define KERNEL_DEF(name) ADD(name)
      void B(int) { KERNEL_DEF("macro"); }
      static void Part() { ADD("helper"); }
      bool C() { Part(); return true; }`;
    expect(outcome(source(shared, "Table t; A(t); B(1); C()"), source(other))).toEqual([
      "alias",
      "helper",
      "macro",
    ]);
  });
});

describe("what constants keep from running is not bound", () => {
  test.each([
    ['if (n != 2) return; ADD("a");', "a", ""],
    ['if (!(n > 2)) { ADD("a"); return; } ADD("b");', "a", "b"],
    ['if (n - 1 == 2 && Id(0)) ADD("b"); else ADD("a");', "a", "a b"],
    ['bool some = n; some == true ? ADD("a") : ADD("b");', "a", "a"],
    [
      'switch (n) { case 1: case 2: ADD("a"); case 4: ADD("b"); break; default: ADD("c"); }',
      "a b",
      "c",
    ],
    ['if (uint8_t(n + 254) == 0) ADD("a");', "a", "a"],
    ['if (n == 2) goto last; return; last: ADD("a");', "a", "a"],
    ['if (elsewhere) ADD("a");', "a", "a"],
  ])("%s", (body, forTwo, forThree) => {
    const declarations = `bool elsewhere = false; void F(int n) { ${body} }`;
    const bound = (n: number) => outcome(source(declarations, `F(${n})`)).join(" ");
    expect([bound(2), bound(3)]).toEqual([forTwo, forThree]);
  });

  test("a call that registers nothing does not hide a later one that does", () => {
    const declarations = 'void F(bool on) { if (!on) return; ADD("a"); }';
    expect(outcome(source(declarations, "F(false); F(true)"))).toEqual(["a"]);
  });
});

describe("what cannot be followed is reported", () => {
  test.each([
    ["the C API", "", "TVMFFIFunctionSetGlobal(nullptr, nullptr, 0)", ["c-api-registration"]],
    [
      "a stored lambda",
      "std::vector<std::function<void()>> later;",
      'later.push_back([] { reflect::GlobalDef().def("a", Id); })',
      ["not-registered-at-load a"],
    ],
    [
      "a table of functions",
      'static void RegisterA() { ADD("a"); } void (*hooks[])() = {RegisterA};',
      "for (auto hook : hooks) hook()",
      ["not-registered-at-load a"],
    ],
    [
      "a static member of a template",
      "template <class T> struct Auto { static inline bool done = T::Register(); };",
      "",
      ["template-initializer"],
    ],
    [
      "the deeper rounds of a recursion",
      "void F(int n) { ADD(std::to_string(n).c_str()); if (n > 0) F(n - 1); }",
      "F(2)",
      ["2", "run-time-name"],
    ],
    [
      "a name from a virtual method",
      'struct Op { virtual const char* name() { return "base"; } }; Op& Make();',
      "ADD(Make().name())",
      ["run-time-name"],
    ],
    [
      "a static member that is written through an object",
      'struct Op { static inline const char* name = "a"; };',
      'Op().name = "b"; ADD(Op::name)',
      ["run-time-name"],
    ],
  ])("%s", (_, declarations, block, expected) => {
    expect(outcome(source(declarations, block))).toEqual(expected);
  });
});

describe("a callable", () => {
  test("that a class of the project wraps does not lend it its signature", () => {
    const wrapper =
      "struct W { W(ffi::Function); void operator()(ffi::PackedArgs, ffi::Any*) const; };";
    const block = 'ffi::Function::SetGlobal("a", ffi::Function(W(ffi::Function::FromTyped(Id))))';
    expect(read(source(wrapper, block)).bindings.functions.map(show)).toEqual(["packed"]);
  });

  test("takes no parameter names from a pack", () => {
    const declarations = "template <class... A> void F(int first, A... rest);";
    const block = 'reflect::GlobalDef().def("a", F<int, bool>)';
    expect(read(source(declarations, block)).bindings.functions.map(show)).toEqual([
      "(first: i32, i32, bool) => void",
    ]);
  });
});

describe("enums of one name", () => {
  const file = (name: string, enumerators: string) =>
    source(
      `namespace { enum class Mode : uint8_t { ${enumerators} }; }`,
      `reflect::GlobalDef().def("${name}", [](ffi::Array<Mode>) {})`,
    );

  test("are one enum if they agree", () => {
    const { bindings, diagnostics } = read(file("a", "kOn"), file("b", "kOn"));
    expect([bindings.enums.length, diagnostics]).toEqual([1, []]);
  });

  test("are integers if they differ", () => {
    const { bindings, diagnostics } = read(file("a", "kOn"), file("b", "kOff, kOn"));
    expect(bindings.functions.map(show)).toEqual(Array(2).fill("(array<u8>) => void"));
    expect(bindings.enums).toEqual([]);
    expect(diagnostics).toMatchObject([{ severity: "warning", code: "enum-name-clash" }]);
  });
});
