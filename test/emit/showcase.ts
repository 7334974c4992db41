// One model with every kind of type and declaration.
import type { FfiType } from "../../generator/model/types.js";
import {
  callable,
  cls,
  field,
  float64,
  fn,
  int32,
  int64,
  method,
  modelOf,
  none,
  object,
  optional,
  staticMethod,
  string,
  tensor,
} from "./models.js";

const at = (line: number) => ({ file: "/project/src/demo.cc", line, column: 3 });
const layout: FfiType = { kind: "enum", name: "demo::Layout", underlying: int32 };

const TYPES: Record<string, FfiType> = {
  any: { kind: "any" },
  array: { kind: "array", element: { kind: "array", element: int64 } },
  bool: { kind: "bool" },
  bytes: { kind: "bytes", raw: false },
  c_string: { kind: "string", raw: true },
  callback: { kind: "function", signature: { parameters: [int64, string], result: int64 } },
  convertible: { kind: "object", typeKey: "demo.Shape", nullable: true, accepts: [float64] },
  device: { kind: "device" },
  dict: { kind: "dict", key: string, value: int64 },
  dtype: { kind: "dtype" },
  error: { kind: "error" },
  fixed_array: { kind: "array", element: float64, length: 3 },
  layout,
  list: { kind: "list", element: string },
  map: { kind: "map", key: string, value: tensor },
  map_of_ints: { kind: "map", key: int32, value: { kind: "float", bits: 32 } },
  module: { kind: "module" },
  object: object("ffi.Object", true),
  optional_callback: optional({ kind: "function", signature: { parameters: [], result: none } }),
  pointer: { kind: "pointer" },
  shape: { kind: "shape" },
  stream: { kind: "stream", carrier: "int" },
  tuple: { kind: "tuple", elements: [tensor, { kind: "int", bits: 8, signed: false }] },
  uint64: { kind: "int", bits: 64, signed: false },
  untyped_function: { kind: "function" },
  variant: { kind: "variant", options: [none, int32, string, float64] },
};

const matrix = { dtypes: ["float32"], ranks: [2] };
const floats = {
  dtypes: ["float16", "float32"],
  devices: ["cpu", "cuda"],
  contiguous: true,
} as const;
const shaped = (dtype: string | undefined, ...sizes: (string | number)[]) => ({
  ...floats,
  ...(dtype ? { dtypes: [dtype], same: { device: "D" } } : { same: { dtype: "T", device: "D" } }),
  ranks: [sizes.length],
  extents: sizes.map((size, axis) => ({ axis, size })),
});
const sameDType = { same: { dtype: "T" } };
const seed: FfiType = { kind: "variant", options: [int64, string, tensor] };
const counter: FfiType = { kind: "module", moduleKind: "counter" };

const KERNELS = [
  fn(
    "attend",
    [
      {
        name: "query",
        type: tensor,
        doc: "The new token.",
        contract: shaped(undefined, "b", "h", "d"),
      },
      { name: "keys", type: tensor, contract: shaped(undefined, "n", "h", "d") },
      { name: "lengths", type: tensor, contract: shaped("int32", "b") },
      { name: "bias", type: optional(tensor), contract: shaped(undefined, "h", 128) },
      {
        name: "eps",
        type: optional(float64),
        doc: "Added to the sum.",
        default: { text: "1e-5", value: { kind: "float", value: "0.00001" } },
      },
    ],
    int32,
    { location: at(20), doc: { text: "Attends to the keys." } },
  ),
  fn("axpy", [
    { name: "x", type: tensor, contract: sameDType },
    { name: "y", type: tensor, contract: sameDType },
  ]),
  fn("gpu_only", [{ name: "x", type: tensor, contract: { devices: ["cuda"] } }]),
  fn("packed", [{ name: "x", type: tensor, contract: { laneDTypes: ["float32"] } }]),
  {
    ...fn("split"),
    alignment: 64,
    threadSafe: true,
    signature: {
      parameters: [
        {
          name: "pair",
          type: { kind: "tuple", elements: [tensor, int32] },
          contract: { elements: [matrix, {}] },
        },
        { name: "seed", type: optional(int64), default: { text: "Seed()" } },
      ],
      result: tensor,
      resultContract: matrix,
    },
  },
  fn("make_counter", { first: seed, last: seed, step: optional(seed) }, counter),
];

export const showcase = modelOf({
  demo: {
    functions: [
      ...Object.entries(TYPES).map(([name, type]) => fn(`echo.${name}`, { value: type }, type)),
      ...KERNELS.map((model) => ({ ...model, name: `kernels.${model.name}` })),
      fn("demo.Shape", { description: string }, object("demo.Shape", true)),
      fn("demo.conv2d+bias", [{ type: tensor }, { name: "in", type: optional(tensor) }]),
      fn("demo.device", {}, { kind: "device" }),
      fn(
        "demo.device.count",
        {},
        { kind: "expected", value: int32 },
        { registeredBy: ["demo.device"], checksum: "9f2c01aa77b3" },
      ),
      fn("demo.print", {}, none, { signature: "packed", metadata: { pure: false } }),
      fn(
        "matmul",
        [
          { name: "a", type: tensor, doc: "The left matrix.", contract: matrix },
          { name: "b", type: tensor, contract: { ...matrix, contiguous: true, stated: true } },
          { name: "bias", type: optional(tensor), contract: { devices: ["cpu", "cuda"] } },
          { name: "alpha", type: optional(float64), doc: "Scales the product." },
        ],
        tensor,
        {
          linkage: "symbol",
          location: at(40),
          definition: at(12),
          doc: {
            text: `Multiplies two matrices.\n\n${"This line is too long for a comment. ".repeat(4)}`,
            returns: "A new tensor.",
            deprecated: "Use gemm.",
          },
          cppSignature:
            "Tensor MatMul(TensorView a, TensorView b, Optional<TensorView> bias, " +
            "Optional<double> alpha_of_the_product)",
        },
      ),
    ],
    classes: [
      cls("demo.Circle", {
        parent: "demo.Shape",
        location: at(60),
        fieldConstructor: true,
        fields: [
          field("line_width", float64, { hasDefault: true, writable: true }),
          field("radius", float64, { doc: { text: "In metres." }, location: at(61) }),
          field("label", string, { init: "keyword" }),
        ],
        methods: [method("describe", { digits: int32 }, string)],
      }),
      cls("demo.Colour", { entries: ["Red", "dark_green"] }),
      cls("demo.Handle", { reflected: false }),
      cls("demo.Shape", {
        cppName: "demo::ShapeObj",
        doc: { text: "Something with an area." },
        location: at(50),
        constructors: [callable({ id: int64 })],
        fields: [field("id", int64, { writable: true })],
        methods: [
          method("describe", {}, string),
          method("scale", { factor: float64 }),
          method("scale", { x: float64, y: float64 }),
          method("move", { x: float64, y: float64 }),
          staticMethod("between", { a: object("demo.Shape"), b: object("demo.Shape") }, float64),
          staticMethod("unit_square", {}, object("demo.Shape")),
        ],
      }),
    ],
    enums: [
      {
        name: "demo::Layout",
        underlying: int32,
        location: at(5),
        enumerators: [
          { name: "kRowMajor", value: "0", doc: "Rows are contiguous." },
          { name: "kUnknown", value: "-1" },
        ],
      },
    ],
    modules: [{ kind: "counter", functions: [method("add_one", { step: int64 }, int64)] }],
    executable: {
      device: "cpu",
      weights: [{ name: "fc.weight", dtype: "float32", shape: [null, 16] }],
      functions: [
        {
          ...method("forward", [{ name: "x", type: tensor, contract: matrix }], tensor),
          weights: ["fc.weight", null],
        },
      ],
    },
    unbound: [
      { name: "demo.raw", reason: "`FILE*` cannot cross the FFI", location: at(70) },
      { reason: "the name is computed at run time" },
    ],
  },
});
