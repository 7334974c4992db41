import { FfiObject } from "@ffi-gen/runtime";
import { expect, test } from "vitest";
import { importTestingSdk } from "./testing-sdk.js";

const { sdk, classes } = await importTestingSdk();
const { testing } = sdk;

/** Older releases lack some classes, and generate no constructors. */
const testWith = (name: string) => test.skipIf(!classes.includes(name));

test("an explicit constructor, read-only fields and a method", () => {
  const pair = new testing.TestIntPair(2, 3n);
  expect([pair.a, pair.b, pair.sum(), pair.typeKey]).toEqual([2n, 3n, 5n, "testing.TestIntPair"]);
  expect(pair).toBeInstanceOf(FfiObject);
  expect(() => (pair.a = 1)).toThrow(TypeError);
  expect(() => new testing.TestIntPair(2, "3")).toThrow(TypeError);
});

test("a returned object has its most derived class, with its parent's members", () => {
  const object = testing.make_unregistered_object();
  expect(object).toBeInstanceOf(testing.TestUnregisteredObject);
  expect(object).toBeInstanceOf(testing.TestUnregisteredBaseObject);
  expect(object).not.toBeInstanceOf(testing.TestIntPair);
  expect([object.get_v1_plus_one(), object.get_v2_plus_two()]).toEqual([42n, 44n]);
});

test("an unrelated class is rejected before native code runs", () => {
  expect(() => testing.TestIntPairSum(new testing.TestNonCopyable(1))).toThrow(TypeError);
});

test("a static method, and writable fields of every type", () => {
  const all = testing.SchemaAllTypes.make_with(1, 0.5, "text");
  expect(all).toMatchObject({ v_int: 1n, v_float: 0.5, v_dtype: "float32", v_opt_int: null });
  const values = {
    v_bool: false,
    v_int: 40n,
    v_float: -2.5,
    v_device: "cuda:1",
    v_dtype: "int8",
    v_string: "other",
    v_bytes: Uint8Array.of(1, 0, 2),
    v_opt_int: 4n,
    v_opt_str: null,
    v_arr_int: [1n, 2n],
    v_arr_str: ["a"],
    v_map_str_int: new Map([["a", 1n]]),
    v_map_str_arr_int: new Map([["a", [1n]]]),
    v_variant: [7n],
    v_opt_arr_variant: [1n, "two"],
  };
  Object.assign(all, values);
  // Read through a second handle, so that the values must have reached the C++ object.
  const same = testing.schema_id_object(all);
  for (const [name, value] of Object.entries(values)) expect(same[name], name).toEqual(value);
  expect(all.add_int(2)).toBe(42n);
  expect(all.append_int([1], 2)).toEqual([1n, 2n]);
  expect([all.maybe_concat("a", "b"), all.maybe_concat()]).toEqual(["ab", null]);
  expect(all.merge_map({ a: [1] }, { a: [2] })).toEqual(new Map([["a", [1n, 2n]]]));
});

testWith("TestCxxAutoInit")("generated constructors take defaults and keywords", () => {
  const { TestCxxAutoInit, TestCxxKwOnly, TestObjectBase, TestCxxAutoInitAllInitOff } = testing;
  expect(new TestCxxAutoInit(1, 2, { c: 3 })).toMatchObject({ a: 1n, b: 42n, c: 3n, d: 2n });
  expect(new TestCxxAutoInit({ a: 1, c: 3 })).toMatchObject({ a: 1n, c: 3n, d: 99n });
  expect(new TestCxxKwOnly({ x: 1, y: 2, z: 3 })).toMatchObject({ x: 1n, z: 3n, w: 100n });
  expect(new TestCxxAutoInitAllInitOff()).toMatchObject({ x: 7n, y: 9n, z: 1234n });
  expect(new TestObjectBase().add_i64(5)).toBe(15n);
  expect(() => new TestCxxAutoInit({ a: 1 })).toThrow(/\bc\b/);
});

testWith("TestCxxAutoInitChild")("a generated constructor puts required fields first", () => {
  expect(new testing.TestCxxAutoInitChild(1, 2, 3, { child_kw_only: 4 })).toMatchObject({
    parent_required: 1n,
    child_required: 2n,
    parent_default: 3n,
    child_kw_only: 4n,
  });
  const fields = { v_i64: 1, v_i32: 2, v_f64: 3, v_bool: true };
  const deep = new testing.TestCxxClassDerivedDerived(fields);
  expect(deep).toMatchObject({ v_i64: 1n, v_i32: 2, v_f32: 8, v_str: "default", v_bool: true });
  expect(deep).toBeInstanceOf(testing.TestCxxClassBase);
});

testWith("TestObjectPtrHolder")("a field holds another object, or null where C++ allows", () => {
  const derived = new testing.TestObjectDerived({ v_map: new Map(), v_array: [true] });
  const holder = new testing.TestObjectPtrHolder(derived);
  expect(holder.value).toBeInstanceOf(testing.TestObjectDerived);
  expect([holder.value.sameAs(derived), holder.optional_value]).toEqual([true, null]);
  expect(() => (holder.value = null)).toThrow(TypeError);
});

testWith("TestCxxNoAutoInit")("a class without a constructor says so", () => {
  expect(() => new testing.TestCxxNoAutoInit(1, 2)).toThrow(/constructor/);
});

testWith("TestEnumVariant")("a reflected enum has its entries", () => {
  const { Alpha, Beta } = testing.TestEnumVariant;
  expect(Alpha).toBeInstanceOf(testing.TestEnumVariant);
  expect([Alpha.sameAs(testing.TestEnumVariant.Alpha), Alpha.sameAs(Beta)]).toEqual([true, false]);
});
