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
      "a constructor that only a template runs",
      'struct R { R() { ADD("a"); } }; template <class T> void Make() { T made; }',
      "Make<R>()",
    ],
    [
      "a method that an inner template calls",
      `struct Op { static long Go() { ADD("a"); return 1; } };
       template <class T> long Inner() { return 2 * T::Go(); }
       template <class T> void Outer() { Inner<T>(); }`,
      "Outer<Op>()",
    ],
    [
      "a constructor that a method template runs",
      'struct R { R() { ADD("a"); } }; struct Maker { template <class T> void Make() { T made; } };',
      "Maker().Make<R>()",
    ],
    [
      "a method template of a class template",
      'template <class T> struct Outer { template <class U> static void Go() { ADD("a"); } };',
      "Outer<int>::Go<int>()",
    ],
    [
      "each type of a pack",
      'struct Op { static void Go() { ADD("a"); } }; template <class... T> void All() { (T::Go(), ...); }',
      "All<Op>()",
    ],
    [
      "a variable template, wherever it is used",
      'template <int N> inline bool added = (ADD("a"), true); bool Unused() { return added<1>; }',
      "",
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
    expect(outcome(source(PLUGINS, block))).toEqual(["own", "not-registered-at-load base"]);
    expect(outcome(source(PLUGINS, "Own().Plugin::Install()"))).toEqual([
      "base",
      "not-registered-at-load own",
    ]);
  });

  test("a header's init block and static member, also through -isystem", () => {
    expect(outcome(source("#include <vendor.h>"))).toEqual(["vendor.block", "vendor.member"]);
  });

  test("an -isystem header that reaches TVM-FFI only through another", () => {
    const first = source("#include <vendor_ops.h>\nvoid Middle();", "Middle()");
    const middle = "#include <vendor_ops.h>\nvoid Middle() { VendorLater(); }";
    const last = source('void VendorLater() { ADD("later"); }');
    expect(outcome(first, source(middle), last)).toEqual(["later", "vendor.op", "vendor_export"]);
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

test("a helper in another file is followed, whatever its name, parameters and result", () => {
  const shared = `using Table = reflect::GlobalDef;
    Table& Chain(Table& t); double Outer(float); std::string Inner(char); struct Own { Own(int); };
    inline long Wrapper() { return Inner('x').size(); }`;
  const middle = `${shared} double Outer(float) { return Wrapper(); }`;
  const last = `${shared}
    Table& Chain(Table& t) { return t.def("chained", Id); }
    #define PASTE(a, b) a##b
    static float StepTwo() { ADD("deep"); return 0; }
    std::string Inner(char) { PASTE(Step, Two)(); return ""; }
    Own::Own(int) { ADD("made"); }`;
  const first = source(shared, "Table t; Chain(t); Outer(1); Own(1)");
  expect(outcome(first, source(middle), source(last))).toEqual(["chained", "deep", "made"]);
});

describe("what a function of the SDK registers", () => {
  const late = (...sources: string[]) => {
    const { bindings, diagnostics } = read(...sources);
    expect(diagnostics).toEqual([]);
    return [...bindings.functions, ...bindings.classes].flatMap((each) =>
      each.registeredBy ? `${"name" in each ? each.name : each.typeKey}: ${each.registeredBy}` : [],
    );
  };

  test("is bound with the functions that register it", () => {
    const declarations = `inline void SetUp() { static bool once = (ADD("a"), true); }
      TVM_FFI_DLL_EXPORT_TYPED_FUNC(set_up, SetUp);
      template <class T> void Typed() { reflect::GlobalDef().def("b", [](T) { ADD("c"); }); }`;
    const block = `reflect::GlobalDef().def("again", [] { SetUp(); }).def("typed", Typed<int>)
      .def("classes", [] { FigureObj::RegisterReflection(); })`;
    expect(late(source(declarations, block))).toEqual([
      "a: again,set_up",
      "b: typed",
      "c: b",
      "geometry.Figure: classes",
    ]);
  });

  test("may be in another file", () => {
    const first = source("int Far(int); ", 'reflect::GlobalDef().def("go", [] { return Far(1); })');
    expect(late(first, source('int Far(int) { ADD("a"); return 0; }'))).toEqual(["a: go"]);
  });

  test("is there at once if load-time code registers it too", () => {
    const declarations = 'void F() { ADD("a"); } TVM_FFI_DLL_EXPORT_TYPED_FUNC(f, F);';
    expect(late(source(declarations, "F()"))).toEqual([]);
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
      "a class and a member of the C API",
      "",
      "TVMFFITypeRegisterField(TVMFFITypeGetOrAllocIndex(nullptr, -1, 1, 0, 1, 64), nullptr)",
      ["c-api-registration", "c-api-registration"],
    ],
    [
      "a virtual method of a class template",
      `struct Base { virtual void Go() {} };
       template <class T> struct Own : Base { void Go() override { ADD("a"); } };`,
      "Base* own = new Own<int>(); own->Go()",
      ["unfollowed-template"],
    ],
    [
      "a function that nothing calls, whatever its name",
      'std::string Quiet(double) { ADD("a"); return ""; }',
      "",
      ["not-registered-at-load a"],
    ],
    [
      "a header's functions that run where the syntax tree shows no call",
      '#include "unseen.h"',
      "Owner owner; std::thread(InThread).join()",
      ["base", "member", "field", "destructor", "thread"].map(
        (name) => `not-registered-at-load ${name}`,
      ),
    ],
    [
      "a header's classes that are made in place, as elements or by an heir",
      '#include "in_place.h"',
      `std::optional<InOptional> a(std::in_place); std::vector<InVector>().emplace_back(1);
       std::for_each_n("", 1, Functor()); Heir heir(1); Elements elements`,
      [
        "loaded",
        ...["optional", "vector", "functor", "inherited", "element"].map(
          (name) => `not-registered-at-load ${name}`,
        ),
      ],
    ],
    [
      "metadata that is computed",
      "",
      'reflect::GlobalDef().def("a", Id, reflect::Metadata{{"fixed", 1}, {"size", Id(1)}})',
      ["a", "run-time-metadata a"],
    ],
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
      "but not one that only holds data",
      `template <class T> struct Holder {
         struct Table { void (*call)(T*); };
         template <class U> static void Call(T*) {}
         static inline auto table = [] { return Table{&Call<T>}; }();
         static inline auto items = std::vector<T>();
         static inline T most = std::numeric_limits<T>::max();
       };`,
      "",
      [],
    ],
    [
      "a member that constructs a template's argument",
      "template <class T> struct Auto { static inline auto one = T(1); };",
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
  test("is untyped when a class of the project wraps it", () => {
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

test("a class's data members are counted, reflected or not", () => {
  const declarations = `struct Base : ffi::Object {
      int shown;
      static int shared;
      TVM_FFI_DECLARE_OBJECT_INFO("count.Base", Base, ffi::Object);
    };
    struct Own : Base {
      int hidden;
      struct { int low, high; };
      TVM_FFI_DECLARE_OBJECT_INFO_FINAL("count.Own", Own, Base);
    };`.replaceAll("ffi::", "tvm::ffi::");
  const { classes } = read(source(declarations, "reflect::ObjectDef<Own>()")).bindings;
  expect(classes.map(({ typeKey, dataMembers }) => [typeKey, dataMembers])).toEqual([
    ["count.Base", 1],
    ["count.Own", 4],
  ]);
});
