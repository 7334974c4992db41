// The exact words of errors, hovers and completions, for the attention sample and the showcase.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { emitInto } from "../emit/models.js";
import { showcase } from "../emit/showcase.js";
import { temporaryProject } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { positionOf, startTsServer, textOf } from "./tsserver.js";

const argument = (given: string, needed: string) =>
  `Argument of type '${given}' is not assignable to parameter of type '${needed}'.`;
const key = (given: string, needed: string) =>
  `Type '${given}' is not assignable to type '${needed}'.`;

const PLAIN = "Tensor<DType, number, DeviceType>";

const ERRORS: [call: string, message: string][] = [
  [
    'matmul(Tensor.zeros([2, 2], "int32"), plain)',
    argument('Tensor<"int32", 2, "cpu">', 'TensorLike<"float32", 2>'),
  ],
  [
    "matmul(Tensor.from(new Float32Array(4)), plain)",
    argument('Tensor<"float32", 1, "cpu">', 'TensorLike<"float32", 2>'),
  ],
  [
    'kernels.gpu_only(Tensor.zeros([4], "float32"))',
    argument('Tensor<"float32", 1, "cpu">', 'TensorLike<DType, number, "cuda">'),
  ],
  [
    "kernels.axpy(new Float32Array(1), new Float64Array(1))",
    argument("Float64Array<ArrayBuffer>", 'TensorLike<"float32">'),
  ],
  [
    'kernels.axpy.async(new Float32Array(1), Tensor.zeros([1], "int8"))',
    argument('Tensor<"int8", 1, "cpu">', 'TensorLike<"float32">'),
  ],
  ["kernels.packed([1, 2])", argument("number[]", 'TensorLike<AnyLanes<"float32">>')],
  [
    "attention.one_pass({ ...args, key_cache: floats })",
    key('Tensor<"float32", 4, "cpu">', 'TensorLike<"float16", 4, "cpu">'),
  ],
  [
    'attention.one_pass.async({ ...args, output: query.to("cuda") })',
    key('Tensor<"float16", 3, "cuda">', 'TensorLike<"float16", 3, "cpu">'),
  ],
  [
    "attention.one_pass(query, floats, cache, plain, plain, plain, query)",
    argument('Tensor<"float32", 4, "cpu">', 'TensorLike<"float16", 4, "cpu">'),
  ],
  [
    "matmul({ a: plain })",
    argument(`{ a: ${PLAIN}; }`, "MatmulArguments") +
      `\n  Property 'b' is missing in type '{ a: ${PLAIN}; }' but required in type 'MatmulArguments'.`,
  ],
  [
    "matmul({ a: plain, b: plain, alpah: 1 })",
    "Object literal may only specify known properties, but 'alpah' does not exist in type " +
      "'MatmulArguments'. Did you mean to write 'alpha'?",
  ],
];

const PRELUDE = `
import { Tensor } from "@ffi-gen/runtime";
import { attention } from ${JSON.stringify(join(PROJECT_ROOT, "generated/attention/index.js"))};
import { kernels, matmul } from "./sdk/index.js";
declare const plain: Tensor;
const query = Tensor.zeros([1, 1, 4], "float16");
const cache = Tensor.zeros([1, 1, 8, 4], "float16"), floats = cache.astype("float32");
const lengths = { page_table: plain, context_lengths: plain, longest_context: plain };
const args = { query, key_cache: cache, value_cache: cache, ...lengths, output: query };
attention.one_pass(args);
kernels.attend({ query, keys: query, lengths: plain, });
kernels.attend(query, query, plain);
query.shape;
`;
const SOURCE = PRELUDE + ERRORS.map(([call]) => `${call};\n`).join("");

const project = temporaryProject({
  "main.ts": SOURCE,
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: [] },
  }),
});
const file = join(project, "main.ts");
const server = startTsServer();
afterAll(server.stop);

beforeAll(async () => {
  await emitInto(join(project, "sdk"), showcase);
  await server.request("updateOpen", { openFiles: [{ file }] });
});

function ask(command: string, piece: string, more = {}) {
  return server.request(command, { file, ...positionOf(SOURCE, piece), ...more });
}

async function completions(piece: string): Promise<string[]> {
  const more = { includeInsertTextCompletions: true };
  const { entries } = await ask("completionInfo", piece, more);
  return entries.map(({ name }: { name: string }) => name);
}

test("each mistake is one error, which says what differs", async () => {
  const errors = await server.request("semanticDiagnosticsSync", { file });
  const first = PRELUDE.split("\n").length;
  expect(errors).toMatchObject(
    ERRORS.map(([, text], index) => ({ start: { line: first + index }, text })),
  );
});

test("hover shows a line for each tensor, and once what they share", async () => {
  const { displayString, documentation } = await ask("quickinfo", "kernels.at|tend(query");
  expect(displayString).toBe(
    'function kernels.attend<Tensor<"float16", 3, "cpu">, "float16", "cpu">(' +
      'query: Tensor<"float16", 3, "cpu">, keys: TensorLike<"float16", 3, "cpu">, ' +
      'lengths: TensorLike<"int32", 1, "cpu">, ' +
      'bias?: TensorLike<"float16", 2, "cpu"> | null | undefined, eps?: number | null' +
      "): number (+1 overload)\nnamespace kernels.attend",
  );
  expect(documentation.split("\n")).toEqual([
    ...["Attends to the keys.", "", "```text"],
    "query: [b, h, d] float16|float32 cpu|cuda",
    "keys: [n, h, d] float16|float32 cpu|cuda",
    "lengths: [b] int32 cpu|cuda",
    "bias: [h, 128] float16|float32 cpu|cuda",
    ...["```", ""],
    "Same dtype: `query`, `keys`, `bias`. All have the same device. All must be contiguous.",
  ]);
});

test("the attention sample's hover is short", async () => {
  const { displayString, documentation } = await ask("quickinfo", "one_|pass(args");
  expect(displayString.length).toBeLessThan(200);
  expect(documentation).toMatch(/^query: \[\w+, \w+, \w+\] float16\|/m);
  expect(documentation.match(/contiguous/g)).toHaveLength(1);
});

test("a call by name completes its keys, with their documentation", async () => {
  expect(await completions("lengths: plain, |})")).toEqual(["bias", "eps"]);
  const more = { entryNames: ["eps"] };
  const [details] = await ask("completionEntryDetails", "lengths: plain, |})", more);
  expect(textOf(details.documentation)).toBe("Added to the sum. Default: `1e-5`.");
  const { documentation } = await ask("quickinfo", "ke|ys: query");
  expect(documentation).toBe("`[n, h, d] float16|float32 cpu|cuda contiguous`");
});

test("a tensor's completions hold no internals", async () => {
  const names = await completions("query.|shape");
  expect(names).toContain("toTypedArray");
  expect(names.filter((name) => /^_|facts/i.test(name))).toEqual([]);
});

test("every form of a deprecated function is marked", async () => {
  const { tags } = await ask("quickinfo", "mat|mul(Tensor.zeros");
  expect(tags).toContainEqual({ name: "deprecated", text: "Use gemm." });
  const byName = await ask("quickinfo", "mat|mul({ a: plain })");
  expect(byName.tags).toContainEqual({ name: "deprecated", text: "Use gemm." });
});
