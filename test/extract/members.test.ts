import { describe, expect, test } from "vitest";
import { named, parametersOf, RECENT_RELEASE, show, showType, snippetReader } from "./reading.js";

const snippet = snippetReader();
const read = (text: string) => snippet(`#include "shapes.h"\nusing namespace geometry;\n${text}`);

const box = (members: string, chain: string) => `
  struct Box : ffi::Object { ${members}; TVM_FFI_DECLARE_OBJECT_INFO_FINAL("Box", Box, ffi::Object); };
  TVM_FFI_STATIC_INIT_BLOCK() { reflect::ObjectDef<Box>()${chain}; }`;

describe("a class", () => {
  test("without OverloadObjectDef has only the first method of a name", () => {
    const chain = '.def_static("f", [](int a) {}).def_static("f", [](bool b) {})';
    const { bindings, diagnostics } = read(box("", chain));
    expect(named(bindings.classes, "Box").methods.map(show)).toEqual(["(a: i32) => void"]);
    expect(diagnostics).toMatchObject([{ code: "hidden-member", subject: "Box.f" }]);
  });

  test("is constructed by a factory that is registered as __ffi_init__", () => {
    const chain = '.def_static("__ffi_init__", [](int side) { return ffi::ObjectRef(); })';
    const { methods, constructors, fieldConstructor } = read(box("", chain)).bindings.classes[0]!;
    expect([methods, constructors.map(show), fieldConstructor]).toEqual([
      [],
      ["(side: i32) => Box"],
      false,
    ]);
  });

  test
    .runIf(RECENT_RELEASE)
    .each([
      "ffi::Variant<int, ffi::String>",
      "std::reference_wrapper<int>",
      "std::unique_ptr<Length>",
      "std::vector<Length>",
      "std::pair<int, Length>",
      "std::tuple<int, Figure>",
      "std::array<Length, 2>",
      "std::variant<int, Length>",
      "std::variant<Length, int>",
      "std::remove_cv_t<Length[2]>",
    ])("with a field of %s has a generated constructor when the compiler finds one", (type) => {
    const answer = "enum class Blank { kCan = std::is_default_constructible_v<Box> };";
    const { bindings } = read(`#include <variant>\n${box(`${type} field`, "")} ${answer}
      TVM_FFI_STATIC_INIT_BLOCK() { reflect::GlobalDef().def("f", [](Blank) {}); }`);
    const expected = bindings.enums[0]!.enumerators[0]!.value === "1";
    expect(named(bindings.classes, "Box").fieldConstructor).toBe(expected);
  });

  test("template gives a class for each instance, under the key that it computes", () => {
    const { bindings, diagnostics } = read(`
      template <class T> struct CellObj : ffi::Object {
        T value;
        static constexpr const char* _type_key = sizeof(T) == 4 ? "Narrow" : "Wide";
        TVM_FFI_DECLARE_OBJECT_INFO_PREDEFINED_TYPE_KEY(CellObj, ffi::Object);
      };
      template <class T> struct Cell : ffi::ObjectRef {
        TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Cell, ffi::ObjectRef, CellObj<T>);
      };
      TVM_FFI_STATIC_INIT_BLOCK() {
        reflect::ObjectDef<CellObj<float>>().def_ro("value", &CellObj<float>::value);
        reflect::ObjectDef<CellObj<double>>().def_ro("value", &CellObj<double>::value);
        reflect::GlobalDef().def("widen", [](Cell<float> cell) { return Cell<double>(); });
      }`);
    expect(diagnostics).toEqual([]);
    expect(bindings.classes.map((c) => `${c.typeKey} ${showType(c.fields[0]!.type)}`)).toEqual([
      "Narrow f32",
      "Wide f64",
    ]);
    expect(bindings.functions.map(show)).toEqual(["(cell: Narrow?) => Wide?"]);
  });
});

describe("a declaration", () => {
  const registered = (declarations: string) => {
    const { bindings, diagnostics } = read(`${declarations}
      TVM_FFI_STATIC_INIT_BLOCK() { reflect::GlobalDef().def("f", F); }`);
    expect(diagnostics).toEqual([]);
    return bindings.functions[0]!;
  };

  test("gives its constant defaults, and marks the others", () => {
    const defaults = {
      "ffi::Optional<double> a = 1e-5": 0.00001,
      "float b = 0.1": Math.fround(0.1),
      "int64_t c = -kSize * (1ll << 40)": -(2 ** 43),
      "int d = 2.9": 2,
      "bool e = kSize": true,
      'ffi::String f = "é"': "é",
      "std::string g = {}": "",
      'ffi::Optional<ffi::String> h = ffi::String("x")': "x",
      "ffi::Optional<ffi::Tensor> i = std::nullopt": "none",
      "ffi::Optional<int> j = {}": "none",
      "Figure k = Figure()": "none",
      "Mode l = Mode::kFast": 3,
      "DLDataType m = {kDLBfloat, 16, 1}": "bfloat16",
      "DLDevice n = DLDevice{kDLCUDA, 1}": "cuda:1",
      "double o = -std::numeric_limits<double>::infinity()": -Infinity,
      "ffi::Optional<double> p = 2": 2,
      "ffi::Optional<int> q = Compute()": "required",
      "int r = setting": "required",
      "const char* s = name": "required",
      "ffi::Array<int> t = {}": "required",
      "void* stream = nullptr": "none",
      "int64_t cuda_stream = 0": 0,
      "const double& u = 0.5": 0.5,
      "std::optional<int> v = std::optional<int>(std::in_place)": "required",
      "std::optional<double> w = std::optional<float>(0.1)": "required",
      'ffi::String x = "\\xff"': "required",
    };
    const parameters = parametersOf(
      registered(`constexpr int kSize = 8; int setting = 1; const char* name = "n"; int Compute();
        enum class Mode { kFast = 3 };
        void F(${Object.keys(defaults).join(", ")});`),
    );
    const values = parameters.map(({ default: written }) => {
      const value = written?.value;
      if (!value) return written ? "required" : "no default";
      if (value.kind === "none") return "none";
      return value.kind === "int" || value.kind === "float" ? Number(value.value) : value.value;
    });
    expect(values).toEqual(Object.values(defaults));
    expect(parameters[0]!.default!.text).toBe("1e-5");
  });

  test("of a template gives its defaults to an instance", () => {
    const model = registered(
      "template <class T> void G(T a = T(), double b = 2) {} constexpr auto F = G<int>;",
    );
    expect(parametersOf(model).map((each) => each.default)).toEqual([
      { text: "T()" },
      { text: "2", value: { kind: "float", value: "2" } },
    ]);
  });

  test.each([
    [
      '[[deprecated("Use G.")]] void F(); /** Old. */ void F() {}',
      { text: "Old.", deprecated: "Use G." },
    ],
    ["__attribute__((deprecated)) void F();", { text: "", deprecated: "" }],
  ])("is deprecated by %s", (declarations, doc) => {
    expect(registered(declarations).doc).toEqual(doc);
  });
});

test("a factory's result has the kind of module that it always makes", () => {
  const module = (name: string, base: string) => `struct ${name} : ${base} {
    const char* kind() const override { return "${name}"; }
    ffi::Optional<ffi::Function> GetFunction(const ffi::String& name) override {
      if (name == "f") return ffi::Function::FromTyped([] {});
      return std::nullopt;
    }
  };`;
  const shared = `#include "shapes.h"
    #include <tvm/ffi/extra/module.h>
    using namespace geometry;
    ${module("A", "ffi::ModuleObj")} ${module("B", "A")}
    ffi::Module Far(), Unseen();`;
  const { bindings } = snippet(
    `${shared} TVM_FFI_STATIC_INIT_BLOCK() { reflect::GlobalDef()
      .def("direct", [] { auto made = ffi::make_object<A>(); made->kind(); return ffi::Module(std::move(made)); })
      .def("either", [](bool b) { return b ? Far() : ffi::Module(ffi::make_object<A>()); })
      .def("far", Far)
      .def("maybe", [](bool b) -> ffi::Optional<ffi::Module> { if (b) return std::nullopt; return Far(); })
      .def("replaced", [] { auto made = ffi::make_object<A>(); made = ffi::make_object<B>(); return ffi::Module(made); })
      .def("unseen", [] { return Unseen(); }); }`,
    `${shared} ffi::Module Far() { return ffi::Module(ffi::make_object<B>()); }`,
  );
  const kinds = bindings.functions.map(
    (each) => /"moduleKind":"(\w)"/.exec(JSON.stringify(each))?.[1],
  );
  expect(kinds).toEqual(["A", undefined, "B", "B", undefined, undefined]);
});

describe("a module", () => {
  const { bindings, diagnostics } = read(`
    #include <tvm/ffi/extra/module.h>
    #include <cstring>
    #define TAKING(Type) ffi::Function::FromTyped([](Type) {})
    struct Base : ffi::ModuleObj {
      bool fast;
      const char* kind() const override { return "base"; }
      ffi::Optional<ffi::Function> GetFunction(const ffi::String& name) override {
        if (std::string(name) == "converted") return TAKING(int);
        if (std::strcmp(name.c_str(), "compared") == 0) return TAKING(int);
        if (name == "absent") return std::nullopt;
        if (name == "either") { if (fast) return TAKING(bool); return TAKING(int); }
        if (fast && name == "guarded") return TAKING(bool);
        if (name == "guarded") return TAKING(int);
        if (name == "maybe") { if (!fast) return std::nullopt; return TAKING(int); }
        return std::nullopt;
      }
    };
    struct Derived : Base {
      const char* kind() const override { return "derived"; }
      ffi::Optional<ffi::Function> GetFunction(const ffi::String& name) override {
        if (name == "own") return TAKING(bool);
        return Base::GetFunction(name);
      }
    };`);
  const listed = (index: number) =>
    bindings.modules[index]!.functions.map((f) => `${f.name} ${show(f)}`);

  test("types a function only if every answer to its name agrees", () => {
    expect(diagnostics).toEqual([]);
    expect(listed(0)).toEqual([
      "compared (i32) => void",
      "converted (i32) => void",
      "either packed",
      "guarded packed",
      "maybe (i32) => void",
    ]);
  });

  test.each([
    "auto found = table.find(name); if (found != table.end()) return found->second;",
    'if (name.compare("f") == 0) return table[""];',
    'return name == "f" ? table[""] : ffi::Function();',
  ])("reports a lookup that it cannot list: %s", (body) => {
    const { diagnostics } = read(`#include <tvm/ffi/extra/module.h>
      #include <map>
      struct Own : ffi::ModuleObj {
        std::map<std::string, ffi::Function> table;
        ffi::Optional<ffi::Function> GetFunction(const ffi::String& name) override {
          ${body}
          TVM_FFI_THROW(KeyError) << name;
        }
      };`);
    expect(diagnostics).toMatchObject([{ code: "run-time-lookup", location: { line: 8 } }]);
  });

  test("has the functions of the base that it asks", () => {
    expect(listed(1)).toEqual([...listed(0), "own (bool) => void"]);
  });
});
