import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { compilerErrors, SAME } from "./compiler.js";
import { emit, emitInto, fn, modelOf, tensor } from "./models.js";
import { showcase } from "./showcase.js";

const PRELUDE = `
import { Tensor, type DType, type Module, type TensorLike, type TypedArray } from "@ffi-gen/runtime";
import { createModel, demo, echo, kernels, load, matmul, modules } from "./sdk/index.js";
import type { IntOrStringOrTensorLike, Model } from "./sdk/index.js";
${SAME}`;

// Every `@ts-expect-error` is itself an error if the line under it compiles.
const PROGRAMS = {
  values: `
    const big = echo.uint64(1);
    same<typeof big, bigint>();
    const later = echo.shape.async([1, 2n] as const);
    same<typeof later, Promise<number[]>>();
    same<ReturnType<typeof echo.map>, Map<string, Tensor>>();
    same<ReturnType<typeof demo.device.count>, number>();
    echo.map({ x: new Float32Array(1) });
    echo.dict(echo.dict({ x: 1 }));
    echo.list(echo.list(["x"]));
    echo.callback((count, text) => count + BigInt(text.length))(1, "x").toString(2);
    echo.optional_callback();
    echo.convertible(1.5);
    echo.any([1, "x", new Map([[1n, null]])]);
    demo["conv2d+bias"](new Int8Array(1));
    load("./libdemo.so");
    // @ts-expect-error
    echo.uint64("1");
    // @ts-expect-error
    echo.bool();
    // @ts-expect-error
    echo.bool(true, true);
    // @ts-expect-error
    echo.fixed_array([1, 2]);
    // @ts-expect-error
    echo.map_of_ints({ 1: 2 });
    // @ts-expect-error
    echo.any(Symbol());
    // @ts-expect-error
    echo.any(1).toFixed();`,
  contracts: `
    const matrix = Tensor.zeros([2, 2], "float32");
    declare const plain: Tensor;
    matmul(matrix, plain);
    matmul(matmul(plain, plain), matrix, null, 2);
    // @ts-expect-error
    matmul(Tensor.from(new Int32Array(4)), matrix);
    // @ts-expect-error
    matmul(Tensor.zeros([4], "float32"), matrix);
    // @ts-expect-error
    matmul(Tensor.zeros([2, 2], "int32"), matrix);
    // @ts-expect-error
    matmul(new Float32Array(4), matrix);
    // @ts-expect-error
    matmul.async(new Int32Array(4), matrix);
    // @ts-expect-error
    matmul(null, matrix);`,
  relations: `
    const half = Tensor.zeros([1, 1, 4], "float16"), lengths = new Int32Array(1);
    declare const plain: Tensor, foreign: { __dlpack__(): bigint };
    kernels.attend(half, half, lengths);
    kernels.attend(plain, half, plain, null, undefined);
    kernels.attend.async({ query: foreign, keys: half, lengths, eps: 1 });
    kernels.axpy(new Float32Array(1), Tensor.zeros([2], "float32", "cuda"));
    kernels.axpy({ __dlpack__: () => 1n }, { type: "float32", dims: [1], data: [1] });
    kernels.packed(Tensor.zeros([1], "float32x4"));
    const named: kernels.AttendArguments = { query: half, keys: half, lengths };
    kernels.attend(named);
    const positional: Parameters<typeof kernels.attend> = [half, half, lengths];
    kernels.attend(...positional);
    export function generic<D extends "float16" | "float32", V extends "cpu" | "cuda", T extends Tensor>(
      query: Tensor<D, 3, V>, lengths: Tensor<"int32", 1, V>, any: T, like: TensorLike,
    ) {
      kernels.attend(query, query, lengths);
      kernels.attend({ query: any, keys: any, lengths: any });
      kernels.axpy(like, like);
      plain.copyFrom(like);
      return like instanceof Tensor ? like.shape : like instanceof Float32Array && like.fill(0);
    }
    // @ts-expect-error
    kernels.attend(half, half, lengths, Tensor.zeros([1, 128], "float32"));
    // @ts-expect-error
    kernels.attend(plain, Tensor.zeros([1, 1, 4], "int8"), lengths);
    // @ts-expect-error
    kernels.attend(half.to("cuda"), half.to("cuda"), lengths);
    // @ts-expect-error
    kernels.split([half, 1], null);`,
  typed_arrays: `
    declare const plain: Tensor, floats: Tensor<"float32">, value: unknown;
    plain.toTypedArray()[0] = 1;
    floats.toTypedArray().fill(0);
    const sorted: Float32Array = floats.to("cuda").toTypedArray().sort();
    if (value instanceof Tensor) [...value.toTypedArray()].push(sorted[0]!);
    export function copy<D extends DType>(from: Tensor<D, 1, "cuda">, to: Tensor<D>): TypedArray {
      return to.copyFrom(from.toTypedArray()).toTypedArray();
    }
    export function clear<D extends "float32" | "float64">(t: Tensor<D>): number {
      const values = t.toTypedArray();
      values.fill(0);
      return values[0]! + 1;
    }
    // @ts-expect-error
    floats.to("cuda").toTypedArray()[0] = 1;
    // @ts-expect-error
    plain.to("cuda").toTypedArray()[0] = 1;
    // @ts-expect-error
    floats.to("cpu").astype("bfloat16").toTypedArray().fill(0);
    // @ts-expect-error
    Tensor.zeros([1], "float16").toTypedArray().set([1]);`,
  calls: `
    declare const circle: demo.Circle, matrix: Tensor<"float32", 2>;
    circle.move({ x: 1, y: 2 });
    const moved = circle.async.move(1, 2), text = circle.async.describe(2);
    same<[typeof moved, typeof text], [Promise<void>, Promise<string>]>();
    circle.async.scale({ x: 1, y: 2 });
    const distance = demo.Circle.between.async({ a: circle, b: circle });
    same<typeof distance, Promise<number>>();
    const seed: IntOrStringOrTensorLike = "a";
    const counter = kernels.make_counter(seed, 2);
    counter.async.add_one(counter.add_one(counter.kind.length));
    const half = kernels.split([matrix, 1], null);
    same<typeof half, Tensor<"float32", 2>>();
    using model: Model = await createModel({ weights: { "fc.weight": matrix } });
    model.forward(await model.async.forward(matrix));
    // @ts-expect-error
    circle.async.move(1, "2");
    // @ts-expect-error
    circle.async.move({ x: 1 });
    // @ts-expect-error
    demo.Shape.between.async(circle, 1);
    // @ts-expect-error
    kernels.split([matrix, 1]);
    // @ts-expect-error
    kernels.split([matrix, 1], undefined);
    // @ts-expect-error
    createModel();`,
  classes: `
    const circle: demo.Circle = new demo.Circle(1, 2, undefined, { label: "c" });
    const shape: demo.Shape = new demo.Circle({ id: 1, radius: 2, label: "c" });
    const called: demo.Shape | null = demo.Shape("round");
    if (called instanceof demo.Circle) same<typeof called.radius, number>();
    shape.id = 1;
    same<typeof circle.id, bigint>();
    circle.describe(2);
    circle.scale(1, 2);
    demo.Circle.unit_square().dispose();
    const colour: demo.Colour = demo.Colour.Red;
    const layout: demo.Layout = echo.layout(demo.Layout.kRowMajor);
    declare const module: Module;
    const counter: modules.counter = modules.counter(module);
    counter.add_one(layout);
    // @ts-expect-error
    circle.radius = 1;
    // @ts-expect-error
    new demo.Circle({ id: 1, radius: 2 });
    // @ts-expect-error
    new demo.Handle();
    // @ts-expect-error
    export const handle: demo.Handle = colour;
    // @ts-expect-error
    export const narrowed: demo.Circle = new demo.Shape(1);
    // @ts-expect-error
    demo.Shape("round").id;
    // @ts-expect-error
    echo.layout(7);`,
};

const project = temporaryProject();
beforeAll(() => emitInto(join(project, "sdk"), showcase));

test("the types accept and reject what they should", () => {
  const files = Object.entries(PROGRAMS).map(([name, program]) => [
    `${name}.ts`,
    PRELUDE + program,
  ]);
  writeFiles(project, Object.fromEntries(files));
  expect(
    compilerErrors(
      project,
      files.map(([name]) => name!),
    ),
  ).toEqual([]);
});

test("a Float16Array is a float16 tensor where the language has it", () => {
  const program = `
    const half = Tensor.from(new Float16Array(1));
    same<typeof half, Tensor<"float16", 1, "cpu">>();
    kernels.axpy(half, new Float16Array(1));
    // @ts-expect-error
    kernels.axpy(new Float16Array(1), new Uint16Array(1));`;
  writeFiles(project, { "half.ts": PRELUDE + program });
  expect(compilerErrors(project, ["half.ts"], { lib: ["es2022", "esnext.float16"] })).toEqual([]);
});

describe("an SDK compiles", () => {
  const fussy = {
    isolatedModules: true,
    noUnusedLocals: true,
    noUnusedParameters: true,
    erasableSyntaxOnly: true,
    exactOptionalPropertyTypes: true,
    noImplicitOverride: true,
    noPropertyAccessFromIndexSignature: true,
    noUncheckedIndexedAccess: true,
    declaration: true,
    isolatedDeclarations: true,
  };
  const main = 'import { demo } from "./sdk/index.js";\nnew demo.Shape(demo.Layout.kUnknown);\n';

  test.each([
    ["module", { module: "nodenext", verbatimModuleSyntax: true }],
    ["module", { module: "esnext", moduleResolution: "bundler", verbatimModuleSyntax: true }],
    ["commonjs", { module: "node16" }],
  ])("in a %s project with %j", async (type, settings) => {
    const folder = temporaryProject({ "package.json": JSON.stringify({ type }), "main.ts": main });
    await emitInto(join(folder, "sdk"), showcase);
    expect(compilerErrors(folder, ["main.ts"], { ...fussy, ...settings })).toEqual([]);
  });

  test("when there is nothing to bind", async () => {
    await emitInto(join(project, "empty"), modelOf({ empty: {} }));
    expect(compilerErrors(project, ["empty/index.ts"], fussy)).toEqual([]);
  });
});

test("what tsc --declaration writes carries the types, without the SDK's own folder", async () => {
  const library = `
    import { echo } from "./sdk/index.js";
    export { demo, matmul } from "./sdk/index.js";
    export const shape = echo.convertible(1);`;
  const consumer = `${SAME}
    import { demo, matmul, shape } from "./dist/library.js";
    same<typeof shape, demo.Shape | null>();
    same<ReturnType<typeof demo.device.count>, number>();
    export const layout: demo.Layout = demo.Layout.kUnknown;
    // @ts-expect-error
    matmul("a", "b");`;
  const folder = temporaryProject({ "library.ts": library, "consumer.ts": consumer });
  await emitInto(join(folder, "sdk"), showcase);
  const settings = { noEmit: false, declaration: true, outDir: "dist" };
  expect(compilerErrors(folder, ["library.ts"], settings)).toEqual([]);
  rmSync(join(folder, "sdk"), { recursive: true });
  expect(compilerErrors(folder, ["consumer.ts"])).toEqual([]);
});

test("an SDK that would not compile is rejected, with the line", async () => {
  const parameters = [{ name: "x", type: tensor, contract: { devices: ["abacus"] } }];
  const { files, diagnostics } = await emit(
    modelOf({ demo: { functions: [fn("f", parameters)] } }),
  );
  expect(files).toEqual([]);
  expect(diagnostics[0]).toMatchObject({ severity: "error", code: "sdk-does-not-compile" });
  expect(diagnostics[0]!.notes![0]!.message).toMatch(/api\.ts:\d+: export declare function f\(x/);
});
