import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { verifyLibrary } from "../../generator/frontend/binary/index.js";
import type { Bindings, Signature } from "../../generator/model/model.js";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { compileFixture } from "../support/compile.js";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { COMMAND, run, runOrThrow, runScript } from "../support/processes.js";
import { DECLARATIONS, randomType } from "./random-types.js";

const SEED = Number(process.env["FFI_GEN_TEST_SEED"] ?? 20_260_101);
const SIGNATURES = 28;
const CALLS_EACH = 8;

interface Parts {
  name: string;
  result: string;
  parameters: string;
  body: string;
}

const define = ({ name, result, parameters, body }: Parts) =>
  `${result} ${name}(${parameters}) ${body}`;
const inBlock = (statement: string) => `TVM_FFI_STATIC_INIT_BLOCK() { ${statement}; }`;
const global = (name: string, callable: string) =>
  inBlock(`refl::GlobalDef().def("random.${name}", ${callable})`);

/** The ways to register a function. The last exports a symbol; the others add a global. */
const FORMS: ((parts: Parts) => string)[] = [
  (p) => global(p.name, `[](${p.parameters}) ${p.body}`),
  (p) => global(p.name, `[](${p.parameters}) -> ${p.result} ${p.body}`),
  (p) => `${define(p)}\n${global(p.name, p.name)}`,
  (p) => `${p.result} ${p.name}(${p.parameters});\n${global(p.name, `&${p.name}`)}\n${define(p)}`,
  (p) => `template <int N> ${define(p)}\n${global(p.name, `${p.name}<3>`)}`,
  (p) =>
    `struct In_${p.name} { static ${define(p)} };\n${global(p.name, `In_${p.name}::${p.name}`)}`,
  (p) => `${define(p)}\nTVM_FFI_DLL_EXPORT_TYPED_FUNC(${p.name}, ${p.name});`,
];

/** Each function returns one of its parameters, or nothing. */
const signatures = fc
  .array(fc.record({ type: randomType, byReference: fc.boolean() }), { maxLength: 4 })
  .chain((parameters) =>
    fc.record({
      parameters: fc.constant(parameters),
      echoed: fc.integer({ min: -1, max: parameters.length * 4 - 1 }).map((n) => n >> 2),
      calls: fc.array(fc.tuple(...parameters.map(({ type }) => type.samples)), {
        minLength: CALLS_EACH,
        maxLength: CALLS_EACH,
      }),
    }),
  );

const cases = fc.sample(signatures, { seed: SEED, numRuns: SIGNATURES }).map((drawn, index) => {
  const { parameters, echoed, calls } = drawn;
  const name = `f${index}`;
  const form = index % FORMS.length;
  const result = parameters[echoed]?.type;
  const spelled = parameters.map(({ type, byReference }, position) =>
    byReference ? `const ${type.cpp}& a${position}` : `${type.cpp} a${position}`,
  );
  const cpp = FORMS[form]!({
    name,
    result: result?.cpp ?? "void",
    parameters: spelled.join(", "),
    body: result ? `{ return a${echoed}; }` : "{}",
  });
  const registered = form === FORMS.length - 1 ? name : `random.${name}`;
  const checks = calls.map((samples) => {
    const call = `sdk.${registered}(${samples.map(({ passed }) => passed).join(", ")})`;
    return `check(${JSON.stringify(call)}, () => ${call}, ${samples[echoed]?.returned});`;
  });
  const model = {
    parameters: parameters.map(({ type }, at) => ({ name: `a${at}`, type: type.model })),
    result: result?.model ?? { kind: "void" },
  };
  return { registered, cpp, checks, model };
});

const SOURCE = `
${["container/array", "container/map", "container/shape", "container/tensor", "container/tuple"]
  .concat("container/variant", "extra/stl", "reflection/registry")
  .map((header) => `#include <tvm/ffi/${header}.h>`)
  .join("\n")}
namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
${DECLARATIONS}
${inBlock('refl::ObjectDef<BoxObj>().def(refl::init<int32_t>()).def_ro("value", &BoxObj::value)')}
${cases.map(({ cpp }) => cpp).join("\n")}
`;

const PROGRAM = `
import { inspect, isDeepStrictEqual } from "node:util";
import { Tensor } from "@ffi-gen/runtime";
import * as sdk from "./sdk/index.js";
const { random } = sdk;
const mapOf = <K, V>(entries: [NoInfer<K>, NoInfer<V>][]): Map<K, V> => new Map(entries);
function plain(value: unknown): unknown {
  if (value instanceof Tensor) return { tensor: [...value.toTypedArray()] };
  if (value instanceof random.Box) return { box: value.value };
  if (value instanceof Map) return new Map([...value].map(([key, each]) => [key, plain(each)]));
  return Array.isArray(value) ? value.map(plain) : value;
}
let passed = 0;
function check(text: string, call: () => unknown, expected: unknown): void {
  const actual = plain(call());
  if (isDeepStrictEqual(actual, expected)) passed++;
  else console.log(text, "gave", inspect(actual, { depth: null }));
}
${cases.flatMap(({ checks }) => checks).join("\n")}
console.log(passed, "passed");
`;

const cwd = temporaryProject({ "random.cc": SOURCE });
const source = join(cwd, "random.cc");
let library: string;
let bindings: Bindings;

beforeAll(async () => {
  library = compileFixture(source);
  const args = ["generate", source, "--lib", library, "--out", "sdk"];
  await runOrThrow(process.execPath, [COMMAND, ...args], { cwd });
  ({ bindings } = await readSources([source], { includeDirectories: [], defines: [], flags: [] }));
  writeFiles(cwd, { "main.ts": PROGRAM });
});

test(`each signature has the model that it was written from (seed ${SEED})`, () => {
  for (const { registered, cpp, model } of cases) {
    const found = bindings.functions.find(({ name }) => name === registered);
    expect(found?.signature as Signature, cpp).toMatchObject(model);
  }
});

test("verify agrees with every one", async () => {
  const { comparisons } = await verifyLibrary(bindings, [library]);
  const callables = comparisons.filter(({ kind }) => kind === "function" || kind === "export");
  expect(callables.filter(({ status }) => status !== "agrees")).toEqual([]);
  expect(callables).toHaveLength(SIGNATURES);
});

test("random arguments come back unchanged", async () => {
  expect(await runScript("main.ts", [], { cwd })).toMatchObject({
    stderr: "",
    stdout: `${SIGNATURES * CALLS_EACH} passed\n`,
  });
});

test("those calls pass strict tsc", async () => {
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const tsc = join(cwd, "node_modules/.bin/tsc");
  expect(await run(tsc, [...flags, "main.ts"], { cwd })).toMatchObject({ stdout: "", status: 0 });
});
