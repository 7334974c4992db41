import { FfiError, Tensor } from "@ffi-gen/runtime";
import { expect, test } from "vitest";
import { importTestingSdk } from "./testing-sdk.js";

const { sdk, functions } = await importTestingSdk();
const { testing } = sdk;

const tensor = () => Tensor.from(new Float32Array([1, 2, 3, 4]), [2, 2]);
const pair = () => new testing.TestIntPair(2, 3);
const TENSOR = { shape: [2, 2], values: [1, 2, 3, 4] };
const PAIR = { a: 2n, b: 3n };

/** Tensors, pairs and containers of any kind as plain data. */
function plain(value: unknown): unknown {
  if (value instanceof Tensor) return { shape: value.shape, values: [...value.toTypedArray()] };
  if (value instanceof testing.TestIntPair) return (({ a, b }) => ({ a, b }))(value as typeof PAIR);
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  const items = [...(value as Iterable<unknown>)].map(plain);
  return "keys" in value && "has" in value ? Object.fromEntries(items as [string, 0][]) : items;
}

/** The arguments of one call, and its result as plain data. */
const CALLS: Record<string, () => [unknown[], unknown][]> = {
  add_one: () => [[[41], 42]],
  apply: () => [[[(a: bigint, b: string) => `${a}${b}`, 7n, "up"], "7up"]],
  echo: () => [[[["a", 2n ** 62n, 0.5, null, true]], ["a", 2n ** 62n, 0.5, null, true]]],
  nop: () => [[[1, "two"], null]],
  run_check_signal: () => [[[0], undefined]],
  TestIntPairSum: () => [[[pair()], 5n]],
  optional_tensor_view_has_value: () => [
    [[tensor()], true],
    [[], false],
  ],
  make_array_with_tensor: () => [[[tensor()], [TENSOR]]],
  make_array_with_mixed: () => [
    [
      [tensor(), 7],
      [TENSOR, 7n, "hello"],
    ],
  ],
  make_nested_array_with_tensor: () => [[[tensor()], [[TENSOR, 42n], TENSOR]]],
  make_list_with_tensor: () => [
    [
      [tensor(), 7],
      [TENSOR, 7n],
    ],
  ],
  make_map_with_tensor: () => [[[tensor()], { tensor: TENSOR, value: 42n, name: "test" }]],
  make_dict_with_tensor: () => [[[tensor()], { tensor: TENSOR, value: 42n }]],
  make_empty_array_with_tensor_input: () => [[[tensor()], []]],
  make_nested_map_with_tensor: () => [
    [[tensor(), tensor()], { array: [TENSOR, TENSOR], map: { t: TENSOR }, scalar: 99n }],
  ],
  schema_id_int: () => [[[-(2n ** 63n)], -(2n ** 63n)]],
  schema_id_float: () => [[[0.1], 0.1]],
  schema_id_bool: () => [[[true], true]],
  schema_id_device: () => [[["cuda:1"], "cuda:1"]],
  schema_id_dtype: () => [[["bfloat16"], "bfloat16"]],
  schema_id_string: () => [[["a\0漢🙂"], "a\0漢🙂"]],
  schema_id_bytes: () => [[[Uint8Array.of(0, 255)], Uint8Array.of(0, 255)]],
  schema_id_any: () => [[["text"], "text"]],
  schema_id_object: () => [[[pair()], PAIR]],
  schema_id_tensor: () => [[[tensor()], TENSOR]],
  schema_tensor_view_input: () => [[[new Int32Array(3)], undefined]],
  schema_id_opt_int: () => [
    [[3], 3n],
    [[], null],
  ],
  schema_id_opt_str: () => [
    [[""], ""],
    [[undefined], null],
  ],
  schema_id_opt_obj: () => [
    [[pair()], PAIR],
    [[null], null],
  ],
  schema_id_arr_int: () => [[[[1, 2n]], [1n, 2n]]],
  schema_id_arr_str: () => [[[["short", "long enough"]], ["short", "long enough"]]],
  schema_id_arr_obj: () => [[[[pair()]], [PAIR]]],
  schema_id_arr: () => [[[[1n, "two"]], [1n, "two"]]],
  schema_id_list_int: () => [[[[1, 2]], [1n, 2n]]],
  schema_id_list_str: () => [[[["a"]], ["a"]]],
  schema_id_list_obj: () => [[[[pair()]], [PAIR]]],
  schema_id_map_str_int: () => [[[{ a: 1 }], { a: 1n }]],
  schema_id_map_str_str: () => [[[new Map([["a", "b"]])], { a: "b" }]],
  schema_id_map_str_obj: () => [[[{ a: pair() }], { a: PAIR }]],
  schema_id_map: () => [[[new Map([["a", true]])], { a: true }]],
  schema_id_dict_str_int: () => [[[{ a: 1 }], { a: 1n }]],
  schema_id_dict_str_str: () => [[[{ a: "b" }], { a: "b" }]],
  schema_id_variant_int_str: () => [
    [[1], 1n],
    [["1"], "1"],
  ],
  schema_variant_mix: () => [[[[1, 2]], [1n, 2n]]],
  schema_arr_map_opt: () => [[[[1, null, 3], { old: [0] }, "new"], { old: [0n], new: [1n, 3n] }]],
  schema_packed: () => [[[tensor()], null]],
  schema_no_args: () => [[[], 1n]],
  schema_no_return: () => [[[1], undefined]],
  schema_no_args_no_return: () => [[[], undefined]],
};

/** The functions whose results need more than a comparison. */
const CHECKS: Record<string, () => void> = {
  test_raise_error() {
    const raise = () => testing.test_raise_error("ValueError", "too hot");
    expect(raise).toThrow(FfiError);
    expect(raise).toThrow(expect.objectContaining({ kind: "ValueError", message: "too hot" }));
  },
  object_use_count() {
    const object = pair();
    const before = testing.object_use_count(object);
    const second = testing.schema_id_object(object);
    expect(testing.object_use_count(second)).toBe(before + 1n);
  },
  make_unregistered_object() {
    expect(testing.make_unregistered_object()).toMatchObject({ v1: 41n, v2: 42n });
  },
  get_add_one_c_symbol() {
    expect(testing.get_add_one_c_symbol()).toBeGreaterThan(4096n);
  },
  get_mlir_add_one_c_symbol() {
    // Two neighbours in one library: a truncated address would lie far away.
    const distance = testing.get_mlir_add_one_c_symbol() - testing.get_add_one_c_symbol();
    expect(Math.abs(Number(distance))).toBeGreaterThan(0);
    expect(Math.abs(Number(distance))).toBeLessThan(2 ** 24);
  },
  enum_variant_get() {
    expect(testing.enum_variant_get("Beta").sameAs(testing.TestEnumVariant.Beta)).toBe(true);
  },
  schema_id_dltensor() {
    // The argument arrives; TVM-FFI itself does not return a borrowed pointer.
    expect(() => testing.schema_id_dltensor(tensor())).toThrow(/DLTensor\* cannot be held in Any/);
  },
  schema_id_func() {
    expect(testing.schema_id_func((a: bigint) => a * 2n)(21n)).toBe(42n);
  },
  schema_id_func_typed() {
    const seen: unknown[] = [];
    const record = (count: bigint, scale: number, next: () => unknown) => {
      seen.push(count, scale, next());
    };
    testing.schema_id_func_typed(record)(1, 0.5, () => "next");
    expect(seen).toEqual([1n, 0.5, "next"]);
  },
  make_visit_region_graph() {
    expect(testing.make_visit_region_graph(true).child).toMatchObject({ simple: 1n, pattern: 2n });
  },
};

test("the library registers its functions", () => {
  expect(functions.length).toBeGreaterThanOrEqual(49);
});

test.each(functions)("testing.%s", (name) => {
  expect(name in CALLS || name in CHECKS, "every function has a case").toBe(true);
  CHECKS[name]?.();
  for (const [args, result] of CALLS[name]?.() ?? []) {
    expect(plain(testing[name](...args))).toEqual(result);
  }
});

test("the exported symbols stand at the top of the SDK", () => {
  expect(sdk.testing_dll_schema_id_int(7)).toBe(7n);
  expect(sdk.testing_dll_test_add_with_docstring(2, 3)).toBe(5n);
});

test("the width of a C++ int is known, which the metadata lacks", () => {
  expect(() => testing.add_one(2 ** 31)).toThrow(RangeError);
});
