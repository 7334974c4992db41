// The checks that a kernel and its CPU twin must both pass, through the SDKs in generated/.
import { Tensor } from "@ffi-gen/runtime";
import { assertClose, randomTensor } from "@ffi-gen/runtime/testing";
import { expect } from "vitest";
import { adam } from "../../generated/adam/index.js";
import { attention } from "../../generated/attention/index.js";
import { axpy } from "../../generated/axpy/index.js";
import { rmsnorm, rmsnorm_into } from "../../generated/rmsnorm/index.js";
import { FLOAT_TYPES, input, TOLERANCE } from "./numbers.js";
import { adamReference, attentionReference, rmsnormReference } from "./references.js";

function checkAxpy(device) {
  for (const length of [0, 1, 100_003]) {
    const [x, y] = [0, 1].map(() => input([length], "float32", device));
    axpy(1.5, x.tensor, y.tensor);
    assertClose(
      y.tensor,
      y.values.map((value, i) => 1.5 * x.values[i] + value),
      TOLERANCE.float32,
    );
  }
}

function checkRmsNorm(device, dtype) {
  for (const width of [1, 77, 4096]) {
    const rows = input([5, width], dtype, device);
    const weight = input([width], dtype, device);
    const output = rmsnorm(rows.tensor, weight.tensor);
    expect([output.device, output.shape]).toEqual([rows.tensor.device, [5, width]]);
    assertClose(output, rmsnormReference(rows.values, weight.values, 1e-6), TOLERANCE[dtype]);
    rmsnorm_into(rows.tensor, weight.tensor, rows.tensor, 0.25);
    assertClose(rows.tensor, rmsnormReference(rows.values, weight.values, 0.25), TOLERANCE[dtype]);
  }
}

/** Sequences on shuffled pages, with arguments for all three functions. */
function attentionCase(device, dtype, lengths, sizes) {
  const { heads, kvHeads, headSize, pageSize } = sizes;
  const longest = Math.max(...lengths);
  const pagesEach = Math.ceil(longest / pageSize);
  const pages = randomTensor([lengths.length * pagesEach], "float64", { seed: longest })
    .toArray()
    .map((rank, page) => [rank, page])
    .sort(([a], [b]) => a - b)
    .map(([, page]) => page);
  const tables = lengths.map((_, i) => pages.slice(i * pagesEach, (i + 1) * pagesEach));
  const query = input([lengths.length, heads, headSize], dtype, device);
  const [keys, values] = [0, 1].map(() =>
    input([pages.length, kvHeads, pageSize, headSize], dtype, device),
  );
  const inputs = [
    ...[query.tensor, keys.tensor, values.tensor],
    Tensor.from(Int32Array.from(pages), [lengths.length, pagesEach]).to(device),
    Tensor.from(Int32Array.from(lengths)).to(device),
    Int32Array.of(longest),
  ];
  const room = [lengths.length, heads, 9];
  const scratch = [room, room, [...room, headSize]].map((shape) =>
    Tensor.empty(shape, "float32", device),
  );
  const data = { query: query.values, keys: keys.values, values: values.values, tables, lengths };
  const expected = attentionReference(data, sizes);
  const check = (call) => {
    const output = Tensor.zeros(query.tensor.shape, dtype, device);
    const result = call(output);
    assertClose(output, expected, TOLERANCE[dtype]);
    return result;
  };
  return { inputs, scratch, check };
}

function checkAttention(device, dtype) {
  for (const headSize of [40, 256]) {
    const sizes = { heads: 4, kvHeads: 2, headSize, pageSize: 16 };
    const { inputs, scratch, check } = attentionCase(device, dtype, [150, 0, 1, 64], sizes);
    check((output) => attention.one_pass(...inputs, output));
    check((output) => attention.partitioned(...inputs, 24, ...scratch, output));
    expect(check((output) => attention.decode(...inputs, 64, ...scratch, output))).toBe(3);
    expect(check((output) => attention.decode(...inputs, 512, ...scratch, output))).toBe(1);
  }
}

function checkManyQueries(device) {
  const sizes = { heads: 256, kvHeads: 1, headSize: 8, pageSize: 4 };
  const { inputs, scratch, check } = attentionCase(device, "float32", [9, 30], sizes);
  expect(check((output) => attention.decode(...inputs, 8, ...scratch, output))).toBe(1);
}

function checkAdam(device) {
  const weights = input([1001], "float32", device);
  const averages = [0, 1].map(() => Tensor.zeros([1001], "float32", device));
  const history = [1, 2, 3].map((step) => {
    const gradients = input([1001], "float32", device);
    adam.step([[weights.tensor, gradients.tensor], averages], 0.01, step);
    return gradients.values;
  });
  assertClose(weights.tensor, adamReference(weights.values, history, 0.01), TOLERANCE.float32);
}

/** Each takes the device to run on. */
export const AGREEMENTS = [
  ["axpy", checkAxpy],
  ...FLOAT_TYPES.flatMap((dtype) => [
    [`rmsnorm in ${dtype}`, (device) => checkRmsNorm(device, dtype)],
    [`attention in ${dtype}`, (device) => checkAttention(device, dtype)],
  ]),
  ["attention for many queries", checkManyQueries],
  ["adam", checkAdam],
];
