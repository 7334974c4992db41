import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { linkUnits } from "../../generator/frontend/cpp/extract/link.js";
import type { SourceLocation } from "../../generator/model/diagnostic.js";
import { extract, named, parametersOf, show } from "./reading.js";

const units = [extract("functions.cc"), extract("definitions.cc")];
const { bindings, diagnostics } = linkUnits(units);
const find = (name: string) => named(bindings.functions, name);
const namesUnder = (prefix: string) =>
  bindings.functions
    .filter((f) => f.name.startsWith(prefix))
    .map((f) => f.name.slice(prefix.length));
const withCode = (code: string) => diagnostics.filter((diagnostic) => diagnostic.code === code);
const lineAt = (place?: SourceLocation) =>
  readFileSync(place!.file, "utf8").split("\n")[place!.line - 1]!.trim();

const ADD = "(left: i32, right: i32) => i32";

describe("names", () => {
  test("come from literals, macros, constants and what joins them", () => {
    expect(namesUnder("name.")).toEqual([
      "Add",
      "array",
      "computed",
      "constant",
      'conv2d+bias "é"\n',
      "joined",
      "local",
      "stringified",
      "unchanged",
    ]);
  });

  test("that are computed at run time are reported by site, and never guessed", () => {
    expect(withCode("run-time-name").map(({ location }) => lineAt(location))).toEqual([
      ".def(changed, Add)",
      ".def(grown.c_str(), Add);",
      expect.stringContaining("def(each, Add)"),
    ]);
    expect(bindings.unbound.filter(({ name }) => name === undefined)).toHaveLength(3);
  });

  test("that are registered twice name both sites, and are an error if the types differ", () => {
    const repeats = withCode("duplicate-name");
    expect(repeats.map(({ subject, severity }) => [subject, severity])).toEqual([
      ["twice.same", "warning"],
      ["twice.different", "error"],
    ]);
    expect(repeats[0]!.location!.file).toMatch(/functions\.cc$/);
    expect(repeats[0]!.notes![0]!.location!.file).toMatch(/definitions\.cc$/);
  });
});

describe("callables", () => {
  test.each(
    Object.entries({
      named: ADD,
      address: ADD,
      deduced: "(whole: i64) => f64",
      unnamed: "(i32, f64) => void",
      variable: "(flag: bool) => bool",
      plus: "(plain: f32) => f32",
      cast: "(fraction: f64) => f64",
      instance: "(value: f32) => f32",
      functor: "(value: i32) => i32",
      std_function: "(value: i32) => i32",
      operator: "(self: geometry.Counter, step: i64) => i64",
      reference_method:
        "(self: geometry.Length or i64 or string) => geometry.Length or i64 or string",
      packed: "packed",
      set_global: ADD,
    }),
  )("%s", (name, signature) => {
    expect(show(find(`callable.${name}`))).toBe(signature);
  });

  test("carry their comment, C++ signature and places", () => {
    const add = find("callable.named");
    expect(add.doc).toEqual({ text: "Adds two numbers.", returns: "Their sum." });
    expect(parametersOf(add).map(({ doc }) => doc)).toEqual(["The first.", "The second."]);
    expect(add.cppSignature).toBe("int Add(int left, int right)");
    expect(lineAt(add.location)).toBe('.def("callable.named", Add)');
    expect(lineAt(add.definition)).toMatch(/^int Add\(/);
  });

  test("carry a doc string and metadata", () => {
    expect(find("callable.address").doc!.text).toBe("From a doc string.\n\nAdds two numbers.");
    expect(find("callable.address").metadata).toEqual({ pure: true, cost: 3, unit: "mm" });
  });

  test("a lambda takes the comment above its link", () => {
    expect(find("callable.deduced").doc).toEqual({ text: "Halves a number." });
    expect(find("callable.deduced").cppSignature).toBe("[](int64_t whole) -> double");
    expect(find("callable.next").doc).toBeUndefined();
  });
});

describe("places", () => {
  test("load-time code is followed, and a lookalike of GlobalDef is not one", () => {
    expect(namesUnder("place.")).toEqual([
      "attribute",
      "generic_lambda",
      "helper_one",
      "helper_two",
      "initializer",
      "once",
      "other_file",
      "variable",
    ]);
    expect(show(find("place.helper_two"))).toBe(ADD);
  });

  test("a function that nothing calls at load is reported", () => {
    expect(withCode("not-registered-at-load").map(({ subject }) => subject)).toEqual([
      "place.never",
    ]);
    const alone = linkUnits(units.slice(1)).bindings.unbound;
    expect(alone.map(({ name }) => name)).toEqual(["place.other_file"]);
  });

  test("a header's RegisterReflection counts once, however many files reach it", () => {
    expect(named(bindings.classes, "geometry.Figure").fields.map(({ name }) => name)).toEqual([
      "label",
    ]);
  });

  test("templates are instantiated when they register", () => {
    const read = linkUnits([extract("templates.cc")]);
    expect(read.diagnostics).toEqual([]);
    expect(read.bindings.functions.map((f) => `${f.name} ${show(f)}`)).toEqual([
      "identity.f32 (value: f32) => f32",
      "identity.i16 (value: i16) => i16",
      "widen (narrow: u8) => f64",
    ]);
    expect(named(read.bindings.classes, "geometry.Segment")).toMatchObject({
      parent: "geometry.Figure",
      fields: [{ name: "first" }],
    });
  });
});

describe("exported symbols", () => {
  test("are typed by the macro, and packed when written by hand", () => {
    const symbols = bindings.functions.filter(({ linkage }) => linkage === "symbol");
    expect(symbols.map((f) => `${f.name} ${show(f)}`)).toEqual([
      `add ${ADD}`,
      "plain packed",
      "scale (values: view, factor: f32, cuda_stream: stream int) => void",
      "twice_i64 (value: i64) => i64",
    ]);
    expect(find("plain").doc!.text).toBe("Written by hand.");
    expect(find("add").doc!.text).toBe("Adds.\n\nIndented in the source.\n\nAdds two numbers.");
  });

  test("one without C linkage is reported", () => {
    expect(withCode("mangled-symbol").map(({ subject }) => subject)).toEqual(["mangled"]);
  });
});

describe("linking", () => {
  test("a declaration takes names and docs from its definition in another file", () => {
    expect(find("scale").doc!.text).toBe("Scales in place.");
    expect(find("scale").definition!.file).toMatch(/definitions\.cc$/);
    expect(parametersOf(find("scale"))[1]!.doc).toBe("What to multiply by.");
    const alone = linkUnits(units.slice(0, 1)).bindings.functions;
    expect(show(named(alone, "scale"))).toBe("(view, f32, i64) => void");
  });

  test("a parameter keeps its doc when the definition renames it", () => {
    expect(parametersOf(find("callable.header"))).toMatchObject([
      { name: "start", doc: "Where it starts." },
      { name: "end" },
    ]);
  });

  test("the order of the files makes no difference", () => {
    expect(JSON.stringify(linkUnits(units.toReversed()))).toBe(JSON.stringify(linkUnits(units)));
  });
});
