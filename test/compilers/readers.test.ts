import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readSharedLibrary } from "../../generator/frontend/binary/elf.js";
import { readCompiledLibrary } from "../../generator/frontend/binary/index.js";
import { readCuteSignature } from "../../generator/frontend/binary/kernels/cute.js";
import {
  signatureOf,
  tryReading,
  Unreadable,
  VOID,
} from "../../generator/frontend/binary/kernels/notation.js";
import { readTileLangSignature } from "../../generator/frontend/binary/kernels/tilelang.js";
import { readTvmSignature, tvm } from "../../generator/frontend/binary/kernels/tvm.js";
import { readAnnotation } from "../../generator/frontend/binary/relax/annotations.js";
import { readBytecode } from "../../generator/frontend/binary/relax/bytecode.js";
import {
  ByteStream,
  EMBEDDED_MODULES,
  readEmbeddedModules,
} from "../../generator/frontend/binary/relax/embedded-modules.js";
import { readExecutable } from "../../generator/frontend/binary/relax/executable.js";
import { formatContract } from "../../generator/model/contract.js";
import { temporaryFolder } from "../support/folders.js";
import { exportWithTvm } from "./tvm.js";

const SEED = 20_260_101;
const exported = await exportWithTvm();

const showType = (type, contract) =>
  (contract && formatContract(contract)) || `${type.kind}${type.bits ?? ""}`;
const show = (signature) =>
  signature === "packed"
    ? signature
    : `(${signature.parameters.map((each) => `${each.name}: ${showType(each.type, each.contract)}`).join(", ")}) ` +
      showType(signature.result, signature.resultContract);
const showAll = (functions) =>
  Object.fromEntries(functions.map(({ name, signature }) => [name, show(signature)]));

const TILELANG = [
  "k: allocator anchor must be a Tensor",
  "kernel k input X expected pointer or tensor handle",
  "kernel k input X ndim mismatch, expected 2",
  "kernel k input X dtype mismatch, expected float8_e4m3",
  "kernel k input Y ndim mismatch, expected 1",
  "kernel k input Y dtype mismatch, expected int32",
  "k.X is expected to have non-NULL pointer",
].join("\0");

const READERS = {
  TVM: (text) => readTvmSignature(text),
  CuTe: (text) => readCuteSignature(text),
  Relax: (text) => signatureOf([{ name: "x", ...readAnnotation(text) }], VOID),
  TileLang: (text) => readTileLangSignature("k", `${text}\0`, text.split("\0", 2).reverse()),
};

const SAMPLES = [
  [
    "TVM",
    "add(x: Tensor([n, T.int64(32)], float32), s: float32, k: uint8, p: T.handle)",
    "(x: [n, 32] float32, s: float32, k: int8, p: pointer) void",
  ],
  [
    "TVM",
    "f(a.b: Tensor([(n + 1) // 2, T.min(n, 4), 3], bfloat16x2), q: Tensor([8], int4), z: Tensor([], bool))",
    "(a.b: [_, _, 3] bfloat16x2, q: [_], z: [] bool) void",
  ],
  ["TVM", "f(a: int64)", "(a: int64) any"],
  [
    "CuTe",
    "f(ts: Tuple[Tuple[Tensor([n0], float32), int32], Tensor([n0, 4], float4_e2m1fnx2)], s: Stream)",
    "(ts: (([n0] float32, _), [n0, 4] float4_e2m1fnx2), s: stream) void",
  ],
  [
    "CuTe",
    "f(a: Shape([n0, 2]), b: None, c: Int(-3), d: Float(1e-05), e: Bool(True), p: DataPointer)",
    "(a: shape, b: void, c: int64, d: float64, e: bool, p: pointer) void",
  ],
  [
    "Relax",
    'T.Tuple(R.Tensor((n, T.int64(8)), dtype="float32"), R.Tensor(dtype="int32", ndim=2), R.Shape([3]), T.int32, R.Tensor)',
    "(x: ([n, 8] float32, [_, _] int32, _, _, _)) void",
  ],
  ["Relax", 'R.Tensor((4,), dtype="bool", vdevice="cuda:0")', "(x: [4] bool) void"],
  ["TileLang", TILELANG, "(X: [_, _], anchor: tensor) [_] int32"],
] as const;

test.each(SAMPLES)("%s: reads %j", (reader, text, expected) => {
  expect(show(READERS[reader](text))).toBe(expected);
});

test.each([
  ["TVM", "f(x: Tensor([n], posit16))"],
  ["TVM", "f(x: Tensor([n], float32, strides))"],
  ["TVM", "f(x: Tensor([n, float32))"],
  ["TVM", "f(x: Quaternion)"],
  ["TVM", "f(x)"],
  ["CuTe", `f(x: ${"Tuple[".repeat(10_000)}int32${"]".repeat(10_000)})`],
  ["CuTe", "f(x: Float(nan))"],
  ["Relax", 'R.DTensor((4,), "float32")'],
  ["Relax", 'R.Tensor(shape_var, dtype="float32")'],
  ["TileLang", "kernel other input X expected pointer or tensor handle"],
] as const)("%s: does not guess at sample %#", (reader, text) => {
  expect(tryReading(() => READERS[reader](text))).toBeInstanceOf(Unreadable);
});

test("a TVM signature is found by its whole name, or inside the string that the linker merged it with", () => {
  const read = (...strings: string[]) => {
    const text = [" when calling:\n  `", ...strings, ""].join("\0");
    return tryReading(() => show(tvm("add", { text } as never)?.read([])));
  };
  expect(read("fused_add(y: int8)", "add(x: int8)")).toBe("(x: int8) any");
  expect(read("fused_add(y: int8)")).toBe("(y: int8) any");
  expect(read("add(y: int8)", "add(x: int8)")).toBeInstanceOf(Unreadable);
});

describe("fuzzing", () => {
  test("printed signatures are read back exactly", () => {
    const extent = fc.oneof(fc.nat(), fc.constantFrom("n", "n0", "seq_len"));
    const dtype = fc.constantFrom("float16", "int64", "uint8", "float8_e4m3fn");
    const tensors = fc.array(fc.tuple(fc.array(extent, { maxLength: 5 }), dtype), { minLength: 1 });
    const property = fc.property(tensors, (all) => {
      const list = (print) => `(${all.map((each, i) => `p${i}: ${print(...each)}`).join(", ")})`;
      const expected = `${list((shape, type) => `[${shape.join(", ")}] ${type}`)} void`;
      const wrap = (each) => (typeof each === "number" ? `T.int64(${each})` : each);
      const printed = (print) =>
        list((shape, type) => `Tensor([${shape.map(print).join(", ")}], ${type})`);
      expect(show(readTvmSignature(`f${printed(wrap)}`))).toBe(expected);
      expect(show(readCuteSignature(`f${printed(String)}`))).toBe(expected);
    });
    fc.assert(property, { seed: SEED, numRuns: 300 });
  });

  test.each(SAMPLES)("%s: damaged text of sample %# is read or rejected", (reader, text) => {
    const insertion = fc.oneof(fc.constantFrom(...'()[],: "\0'), fc.string({ maxLength: 4 }));
    const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(3), insertion), { maxLength: 3 });
    const outcomes = new Set();
    const property = fc.property(edits, (changes) => {
      const damaged = changes.reduce(
        (each, [at, removed, added]) => each.slice(0, at) + added + each.slice(at + removed),
        text as string,
      );
      outcomes.add(typeof tryReading(() => show(READERS[reader](damaged))));
    });
    fc.assert(property, { seed: SEED, numRuns: 1000 });
    expect([...outcomes].sort()).toEqual(["object", "string"]);
  });

  test("damaged bytecode is read or rejected", () => {
    const file = join(exported, "model.so");
    const { offset, size } = readSharedLibrary(file).variables.get(EMBEDDED_MODULES)!;
    const original = readFileSync(file).subarray(offset, offset + size);
    const edits = fc.array(fc.tuple(fc.nat(size - 1), fc.nat(255)), { maxLength: 6 });
    const outcomes = new Set();
    const property = fc.property(edits, (changes) => {
      const bytes = Buffer.from(original);
      for (const [at, value] of changes) bytes[at] = value;
      const read = (at: number, length: number) => bytes.subarray(at, at + length);
      const outcome = tryReading(() =>
        readEmbeddedModules(read, { offset: 0, size })
          .slice(0, 1)
          .map(({ content }) =>
            readExecutable(readBytecode(new ByteStream(read, content)), new Map(), "cpu"),
          ),
      );
      outcomes.add(outcome instanceof Unreadable);
    });
    fc.assert(property, { seed: SEED, numRuns: 1500 });
    expect(outcomes.size).toBe(2);
  });
});

test("TVM's kernels are typed without opening the library", async () => {
  const { bindings, diagnostics } = await readCompiledLibrary([join(exported, "kernels.so")]);
  expect(diagnostics).toEqual([]);
  expect(showAll(bindings.functions)).toEqual({
    axpy: "(x: [4, 32] float32 cpu, scale: float32, y: [4, 32] float32 cpu) void",
    first: "(x: [4] int32 cpu) void",
    row_ends: "(x: [n, 3] float64 cpu, out: [n] float64 cpu) void",
  });
  expect(bindings.functions.map(({ alignment }) => alignment)).toEqual([64, 64, 64]);
});

test("a model's weights and static results come from its bytecode, and its kernels are hidden", async () => {
  const { bindings, diagnostics } = await readCompiledLibrary([join(exported, "static.so")]);
  const { functions, weights, device } = bindings.executable!;
  expect([diagnostics, bindings.functions, device]).toEqual([[], [], "cpu"]);
  expect(showAll(functions)).toEqual({
    choose: "(first: [] bool, x: [2] float32) [2] float32",
    choose_any: "(first: [] bool, x: [2] float32) any",
    main: "(x: [2, 4] float32) [2, 4] float32",
    mixed: "(pair: ([_, _] int32, _), count: int32) ([_, _] int32, [] float32, _)",
  });
  expect(functions.map((each) => each.weights)).toEqual([[], [], [null, "w"], []]);
  expect(weights).toEqual([{ name: "w", dtype: "float32", size: 8 }]);
});

test("a first weight of symbolic shape is a weight", async () => {
  const { bindings } = await readCompiledLibrary([join(exported, "embedding.so")]);
  const { functions, weights } = bindings.executable!;
  expect(showAll(functions)).toEqual({ forward: "(ids: [n] int32) [n, 2] float32" });
  expect(weights).toEqual([{ name: "table.weight", dtype: "float32", shape: [null, 2] }]);
});

test("CuTe DSL's and TileLang's exports are asked which strings are theirs", async () => {
  const library = join(temporaryFolder(), "probed.so");
  execFileSync("cc", [
    "-shared",
    "-fPIC",
    join(import.meta.dirname, "fixtures/probed.c"),
    "-o",
    library,
  ]);
  const { bindings, diagnostics } = await readCompiledLibrary([library]);
  expect(showAll(bindings.functions)).toEqual({
    by_hand: "packed",
    future: "packed",
    half: "(x: [n0] float16 cuda) void",
    single: "(x: [n0] float32 cuda) void",
    scale: "(X: [_, _] float32 cuda, s: float64, Y: [_], n: int32) void",
  });
  expect(diagnostics.filter(({ severity }) => severity === "warning")).toMatchObject([
    { code: "no-metadata", subject: "by_hand" },
    {
      code: "unreadable-signature",
      subject: "future",
      message: expect.stringContaining("posit16"),
    },
  ]);
});
