import fc from "fast-check";
import type { FfiType, IntType } from "../../generator/model/types.js";

/** One value, as TypeScript source: what is passed, and what `plain` makes of it coming back. */
export interface Sample {
  passed: string;
  returned: string;
}

/** A C++ type, the model that it must have, and its values. */
export interface RandomType {
  cpp: string;
  model: FfiType;
  samples: fc.Arbitrary<Sample>;
}

/** The declarations that the types below mention. */
export const DECLARATIONS = `
enum class Mode : int16_t { kOff = -1, kOn = 7 };
using Count = uint32_t;
struct BoxObj : ffi::Object {
  int32_t value;
  explicit BoxObj(int32_t value) : value(value) {}
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("random.Box", BoxObj, ffi::Object);
};
struct Box : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Box, ffi::ObjectRef, BoxObj);
};`;

const same = (source: string): Sample => ({ passed: source, returned: source });
const literal = (value: unknown) => same(JSON.stringify(value));
const each = (samples: Sample[], wrap: (items: string) => string): Sample => ({
  passed: wrap(samples.map(({ passed }) => passed).join(", ")),
  returned: wrap(samples.map(({ returned }) => returned).join(", ")),
});
const bracketed = (samples: Sample[]) => each(samples, (items) => `[${items}]`);
const type = (cpp: string, model: FfiType, samples: fc.Arbitrary<Sample>): RandomType => ({
  cpp,
  model,
  samples,
});

function integer(cpp: string, bits: IntType["bits"], signed: boolean): RandomType {
  // TVM-FFI cannot return a uint64_t of 2^63 or more.
  const max = 2n ** BigInt(signed || bits === 64 ? bits - 1 : bits) - 1n;
  const min = signed ? -max - 1n : 0n;
  const values = fc.oneof(fc.constantFrom(min, max), fc.bigInt({ min, max }));
  const samples = values.map((value) => same(bits === 64 ? `${value}n` : `${value}`));
  return type(cpp, { kind: "int", bits, signed }, samples);
}

const texts = fc.string({ unit: "binary", maxLength: 9 }).map(literal);
const finite = { noNaN: true, noDefaultInfinity: true };
const smallNumbers = fc.array(fc.nat(255), { maxLength: 9 });

const BOOL = type("bool", { kind: "bool" }, fc.boolean().map(literal));
const INT64 = integer("int64_t", 64, true);
const STRING = type("ffi::String", { kind: "string", raw: false }, texts);
const BOX = type(
  "Box",
  { kind: "object", typeKey: "random.Box", nullable: false },
  fc.nat(99).map((n) => ({ passed: `new random.Box(${n})`, returned: `{ box: ${n} }` })),
);

const LEAVES = [
  BOOL,
  INT64,
  STRING,
  BOX,
  integer("int8_t", 8, true),
  integer("unsigned char", 8, false),
  integer("short", 16, true),
  integer("uint16_t", 16, false),
  integer("int", 32, true),
  integer("Count", 32, false),
  integer("size_t", 64, false),
  type("float", { kind: "float", bits: 32 }, fc.float(finite).map(literal)),
  type("double", { kind: "float", bits: 64 }, fc.double(finite).map(literal)),
  type(
    "ffi::Bytes",
    { kind: "bytes", raw: false },
    smallNumbers.map((bytes) => same(`Uint8Array.of(${bytes})`)),
  ),
  type("DLDataType", { kind: "dtype" }, fc.constantFrom("int8", "bfloat16").map(literal)),
  type("DLDevice", { kind: "device" }, fc.constantFrom("cpu", "cuda:3").map(literal)),
  type("ffi::Shape", { kind: "shape" }, smallNumbers.map(literal)),
  type(
    "ffi::Tensor",
    { kind: "tensor", view: false },
    smallNumbers.map((n) => ({ passed: `Float32Array.of(${n})`, returned: `{ tensor: [${n}] }` })),
  ),
  type(
    "Mode",
    { kind: "enum", name: "Mode", underlying: { kind: "int", bits: 16, signed: true } },
    fc.constantFrom(-1, 7).map(literal),
  ),
];

/** TVM-FFI's spelling of each container, and the STL's. */
const FAMILIES = {
  ffi: ["ffi::Array", "ffi::Optional", "ffi::Tuple", "ffi::Map", "ffi::Variant"],
  std: ["std::vector", "std::optional", "std::tuple", "std::map", "std::variant"],
} as const;

function containers(family: keyof typeof FAMILIES, inner: fc.Arbitrary<RandomType>) {
  const [array, optional, tuple, map, variant] = FAMILIES[family];
  const of = (name: string, parts: RandomType[]) =>
    `${name}<${parts.map((p) => p.cpp).join(", ")}>`;
  const models = (parts: RandomType[]) => parts.map(({ model }) => model);
  const arrayOf = (element: RandomType) =>
    type(
      of(array, [element]),
      { kind: "array", element: element.model },
      fc.array(element.samples, { maxLength: 3 }).map(bracketed),
    );
  const optionalOf = (value: RandomType) =>
    type(
      of(optional, [value]),
      { kind: "optional", value: value.model },
      fc.option(value.samples, { nil: same("null"), freq: 3 }),
    );
  const tupleOf = (parts: RandomType[]) =>
    type(
      of(tuple, parts),
      { kind: "tuple", elements: models(parts) },
      fc.tuple(...parts.map(({ samples }) => samples)).map(bracketed),
    );
  const mapOf = ([key, value]: [RandomType, RandomType]) =>
    type(
      of(map, [key, value]),
      { kind: "map", key: key.model, value: value.model },
      fc
        .uniqueArray(fc.tuple(key.samples, value.samples), {
          maxLength: 3,
          selector: ([{ passed }]) => passed,
        })
        .map((entries) => each(entries.map(bracketed), (items) => `mapOf([${items}])`)),
    );
  const variantOf = (parts: RandomType[]) =>
    type(
      of(variant, parts),
      { kind: "variant", options: models(parts) },
      fc.oneof(...parts.map(({ samples }) => samples)),
    );
  // No value fits two of these options, so each comes back as it went.
  const options = inner.chain((element) =>
    fc.shuffledSubarray([INT64, STRING, BOX, arrayOf(element)], { minLength: 2 }),
  );
  return fc.oneof(
    inner.map(arrayOf),
    inner.filter(({ model }) => model.kind !== "optional").map(optionalOf),
    fc.array(inner, { minLength: 1, maxLength: 3 }).map(tupleOf),
    fc.tuple(fc.constantFrom(STRING, INT64), inner).map(mapOf),
    options.map(variantOf),
  );
}

function storable(depth: number): fc.Arbitrary<RandomType> {
  const leaf = fc.constantFrom(...LEAVES);
  return depth === 0 ? leaf : fc.oneof(leaf, containers("ffi", storable(depth - 1)));
}

/** TVM-FFI does not compile with `std::vector<bool>`. */
const stlElement = storable(0).filter((element) => element !== BOOL);

/** STL types are converted as they cross, so they cannot stand inside TVM-FFI's containers. */
export const randomType: fc.Arbitrary<RandomType> = fc.oneof(
  { weight: 8, arbitrary: storable(2) },
  { weight: 2, arbitrary: containers("std", stlElement) },
  { weight: 1, arbitrary: fc.constant({ ...STRING, cpp: "std::string" }) },
);
