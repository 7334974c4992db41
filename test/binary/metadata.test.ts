import { MAX_SCHEMA_DEPTH, parseMetadata } from "@ffi-gen/runtime/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compareCallable, compareField } from "../../generator/frontend/binary/compare-types.js";
import { typeOfSchema } from "../../generator/frontend/binary/schema-types.js";

const isClass = (typeKey: string) => typeKey === "demo.Node";
const wrap = (schema: unknown) => JSON.stringify({ type_schema: JSON.stringify(schema) });
const node = (type: string, ...args: unknown[]) => ({ type, ...(args.length > 0 && { args }) });
const read = (schema: unknown) => typeOfSchema(parseMetadata(wrap(schema)).schema!, isClass);

test("keeps the user's keys beside the schema, whatever their names", () => {
  const text = '{"type_schema":"{\\"type\\":\\"int\\"}","level":2,"__proto__":"text"}';
  const metadata = parseMetadata(text);
  expect(metadata.schema).toEqual({ type: "int" });
  expect(JSON.stringify(metadata)).toContain('"user":{"level":2,"__proto__":"text"}');
});

test.each([
  ["", false],
  ["{}", false],
  ["{", true],
  ["[]", true],
  ['{"type_schema":7}', true],
  [wrap({ args: [] }), true],
  [wrap({ type: "ffi.Function", named_args: { params: [] } }), true],
  [wrap({ type: "ffi.Function", overloads: [] }), true],
  [wrap({ type: "Optional", args: "int" }), true],
])("%j has no schema, and says whether it is damaged", (text, damaged) => {
  expect(parseMetadata(text)).toEqual({ damaged, problem: expect.stringMatching(/metadata/) });
});

test.each(["ffi.Function", "std::function"])("reads %s with named parts", (type) => {
  const named_args = { return: [node("bool")], params: [node("DataType"), node("Device")] };
  expect(read({ type, named_args }).type).toEqual({
    kind: "function",
    signature: { result: { kind: "bool" }, parameters: [{ kind: "dtype" }, { kind: "device" }] },
  });
});

test("names the limit on nesting", () => {
  const nested = (depth: number): unknown =>
    depth === 1 ? node("int") : node("Optional", nested(depth - 1));
  expect(parseMetadata(wrap(nested(MAX_SCHEMA_DEPTH))).schema).toBeDefined();
  expect(parseMetadata(wrap(nested(MAX_SCHEMA_DEPTH + 1)))).toMatchObject({
    problem: expect.stringContaining(`limit of ${MAX_SCHEMA_DEPTH}`),
  });
});

test("an unknown type becomes any, is named, and leaves the rest typed", () => {
  const schema = node("Tuple", node("demo.Node"), node("Set", node("bool")), node("constructor"));
  expect(read(schema)).toEqual({
    type: {
      kind: "tuple",
      elements: [
        { kind: "object", typeKey: "demo.Node", nullable: true },
        { kind: "any" },
        { kind: "any" },
      ],
    },
    unknown: ["Set", "constructor"],
    classes: ["demo.Node"],
  });
});

test("a BigInt is an integer of any size, which a 64-bit one does not match", () => {
  const { type } = read(node("ffi.BigInt"));
  const status = (ours) => compareField(ours, wrap(node("ffi.BigInt")), isClass).status;
  expect(type).toMatchObject({ kind: "int", unbounded: true });
  expect([status(type), status(read(node("int")).type)]).toEqual(["agrees", "differs"]);
});

test("a known generic with the wrong number of arguments is unknown", () => {
  expect(read(node("ffi.Map", node("int"))).unknown).toEqual(["ffi.Map"]);
});

test("an Optional in the library is met by a nullable reference, and by no other", () => {
  const metadata = wrap(node("Optional", node("demo.Node")));
  const status = (nullable: boolean) =>
    compareField({ kind: "object", typeKey: "demo.Node", nullable }, metadata, isClass).status;
  expect([status(true), status(false)]).toEqual(["agrees", "differs"]);
});

test("any text gives a schema or a stated problem, and only a schema can agree", () => {
  const names = fc.constantFrom(
    ...["int", "None", "demo.Node", "Optional", "Variant", "Tuple", "Expected", "ffi.Map"],
    ...["ffi.Array", "ffi.Function", "std::array", "std::function", "__proto__", ""],
  );
  const { schema } = fc.letrec((tie) => ({
    schema: fc.record(
      { type: names, args: tie("args"), named_args: tie("named") },
      { requiredKeys: ["type"] },
    ),
    named: fc.record({ return: tie("argument"), params: tie("argument") }),
    argument: fc.oneof({ maxDepth: 4 }, fc.integer(), tie("schema"), tie("schema"), tie("args")),
    args: fc.array(tie("argument"), { maxLength: 3 }),
  }));
  const cut = fc.tuple(schema, fc.nat(80)).map(([each, length]) => wrap(each).slice(0, length));
  const texts = fc.oneof(schema.map(wrap), fc.jsonValue().map(wrap), cut, fc.json(), fc.string());
  let parsed = 0;
  const property = fc.property(texts, (text) => {
    const metadata = parseMetadata(text);
    const asCallable = compareCallable({ signature: "packed" }, text, "method", isClass);
    if (!metadata.schema) {
      expect(asCallable).toEqual({ status: "unchecked", detail: metadata.problem });
      return;
    }
    parsed++;
    const { type, unknown } = typeOfSchema(metadata.schema, isClass);
    const { status } = compareField(type, text, isClass);
    expect(status).toBe(unknown.length > 0 ? "unchecked" : "agrees");
  });
  fc.assert(property, { seed: 20_260_101, numRuns: 5000 });
  expect(parsed).toBeGreaterThan(300);
});
