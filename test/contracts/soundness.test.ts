import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DEVICE_TYPES, parseDType } from "@ffi-gen/runtime/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { linkUnits } from "../../generator/frontend/cpp/extract/link.js";
import type { TensorContract } from "../../generator/model/contract.js";
import { extract, parametersOf } from "../extract/reading.js";
import { temporaryFolder } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";
import { MATCHERS } from "./matchers.js";
import { functionBody } from "./random-checks.js";

/** Set FFI_GEN_SEED to try other programs. */
const SEED = Number(process.env["FFI_GEN_SEED"] ?? 1);
const FUNCTIONS = 150;
const CALLS = 1000;

const tensor = fc.record({
  dtype: fc.constantFrom("float32", "float32", "float16", "int32", "float32x4", "float32x3"),
  device: fc.constantFrom("cpu", "cuda", "cuda_host"),
  deviceId: fc.constantFrom(0, 1),
  contiguous: fc.boolean(),
  shape: fc
    .constantFrom(1, 2, 2, 3)
    .chain((rank) => fc.array(fc.constantFrom(2, 4), { minLength: rank, maxLength: rank })),
});
type Tensor = typeof tensor extends fc.Arbitrary<infer Value> ? Value : never;

/** Tensors that differ in little, since most checks ask for equal ones. */
const call = fc
  .record({
    base: tensor,
    changes: fc.array(
      fc.tuple(
        tensor,
        fc.subarray(["dtype", "device", "deviceId", "contiguous", "shape"] as const, {
          maxLength: 2,
        }),
      ),
      { minLength: 4, maxLength: 4 },
    ),
    n: fc.constantFrom(1, 2, 4, 5),
    flag: fc.boolean(),
    present: fc.boolean(),
  })
  .map(({ base, changes, ...scalars }) => ({
    ...scalars,
    tensors: changes.map(([other, keys]): Tensor => ({
      ...base,
      ...Object.fromEntries(keys.map((key) => [key, other[key]])),
    })),
  }));

function program(bodies: string[]): string {
  const names = bodies.map((_, index) => `F${index}`);
  return [
    `#include "${join(import.meta.dirname, "fixtures/random-checks.h")}"`,
    ...bodies.map((body, index) => `void ${names[index]}(PARAMETERS) {\n  ${body}\n}`),
    `TVM_FFI_STATIC_INIT_BLOCK() { tvm::ffi::reflection::GlobalDef()${names.map((name) => `.def("${name}", ${name})`).join("")}; }`,
    `int main() { return RunAll({${names.join(", ")}}); }`,
  ].join("\n");
}

/** For each call, a "1" or a "0" for each function. */
function runCompiled(source: string, input: string): string[] {
  const [root, executable] = [tvmFfiRoot(), `${source}.out`];
  const flags = [
    "-std=c++17",
    "-w",
    `-I${root}/include`,
    `-L${root}/lib`,
    "-ltvm_ffi",
    `-Wl,-rpath,${root}/lib`,
  ];
  execFileSync(process.env["CXX"] ?? "c++", [source, ...flags, "-o", executable]);
  return execFileSync(executable, { input, encoding: "utf8" }).split("\n");
}

function encode({ dtype, device, deviceId, contiguous, shape }: Tensor): unknown[] {
  return [parseDType(dtype), DEVICE_TYPES.get(device), deviceId, +contiguous, shape.length, shape];
}

/** Written from docs/model.md, and independent of the runtime's check. */
function meets(given: Tensor, contract: TensorContract, variables: Map<string, unknown>): boolean {
  const { dtype, device, deviceId, shape } = given;
  const binds = (name: string, value: unknown) =>
    (variables.has(name) ? variables : variables.set(name, value)).get(name) === value;
  const properties = { dtype, device, deviceId, rank: shape.length };
  return [
    contract.dtypes?.includes(dtype),
    contract.laneDTypes?.includes(dtype.replace(/x\d+$/, "")),
    contract.ranks?.includes(shape.length),
    contract.devices?.includes(device),
    contract.contiguous && given.contiguous,
    contract.hostMemory && device !== "cuda",
    ...Object.entries(contract.same ?? {}).map(([key, name]) =>
      binds(`${key} ${name}`, properties[key]),
    ),
    ...(contract.extents ?? []).map(({ axis, size }) =>
      typeof size === "number" ? shape.at(axis) === size : binds(size, shape.at(axis) ?? NaN),
    ),
  ].every((holds) => holds !== false);
}

test("no contract rejects a call that its compiled function accepts", { timeout: 600_000 }, () => {
  const bodies = fc.sample(functionBody, { seed: SEED, numRuns: FUNCTIONS, unbiased: true });
  const calls = fc.sample(call, { seed: SEED, numRuns: CALLS, unbiased: true });
  const source = join(temporaryFolder({ "checks.cc": program(bodies) }), "checks.cc");
  const input = calls.map(({ n, flag, present, tensors }) => [
    n,
    +flag,
    +present,
    tensors.map(encode),
  ]);
  const accepted = runCompiled(source, input.flat(Infinity).join(" "));
  const { bindings, diagnostics } = linkUnits([extract(source, {}, { matchers: MATCHERS })]);
  expect(diagnostics).toEqual([]);

  const wrong = [];
  const exercised: TensorContract[] = [];
  for (const model of bindings.functions) {
    const index = Number(model.name.slice(1));
    const [x, y, o, pair] = parametersOf(model).map(({ contract }) => contract);
    const contracts = [x, y, o, pair?.elements?.[0]];
    const passing = calls.filter((_, line) => accepted[line]![index] === "1");
    const rejected = passing.find(({ tensors, present }) => {
      const variables = new Map();
      return !contracts.every(
        (each, i) => !each || (each === o && !present) || meets(tensors[i]!, each, variables),
      );
    });
    if (rejected) wrong.push({ body: bodies[index], contracts, rejected });
    if (passing.length > 0) exercised.push(...contracts.filter((each) => each !== undefined));
  }
  expect(wrong).toEqual([]);

  // The test means something only if many contracts, of every kind, met calls that passed.
  expect(exercised.length).toBeGreaterThan(FUNCTIONS / 3);
  expect([...new Set(exercised.flatMap(Object.keys))].sort()).toEqual(
    "contiguous devices dtypes extents hostMemory laneDTypes ranks same".split(" "),
  );
});
