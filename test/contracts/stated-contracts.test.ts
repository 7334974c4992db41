import fc from "fast-check";
import { expect, test } from "vitest";
import {
  findTensorTags,
  parseTensorTag,
} from "../../generator/frontend/cpp/extract/tensor-tags.js";
import { formatContract } from "../../generator/model/contract.js";
import { addStatedContract, ContractError } from "../../generator/model/stated-contracts.js";

/** The contracts of `x`, `y` and `z` after the tags, given those that were read. */
function stateAll(tags, read = {}) {
  const type = { kind: "tensor", view: true };
  const parameters = ["x", "y", "z"].map((name) => ({ name, type, contract: read[name] }));
  for (const { parameter, contract } of tags.map(parseTensorTag)) {
    const target = parameters.find(({ name }) => name === parameter) ?? parameters[0];
    addStatedContract(parameters, target, contract);
  }
  return parameters.map(({ contract }) => contract);
}

const state = (tag) => stateAll([tag])[0];

test("a stated shape joins the extents that were read", () => {
  const read = {
    x: { extents: [{ axis: -1, size: "d0" }] },
    y: { ranks: [1], extents: [{ axis: 0, size: "d0" }] },
  };
  const contracts = stateAll(["x shape=[ rows , width ]", "z shape=[rows, ..., _, 8]"], read);
  expect(contracts.map(formatContract)).toEqual(["[rows, width]", "[width]", "[rows, ..., 8]"]);
  expect(contracts.map(({ stated }) => stated)).toEqual([true, true, true]);
});

test("stated relations share one variable", () => {
  const contracts = stateAll(["y same-dtype=x", "z same-dtype=y same-device=x"]);
  expect(contracts.map(({ same }) => same)).toEqual([
    { dtype: "T", device: "D", deviceId: "I" },
    { dtype: "T" },
    { dtype: "T", device: "D", deviceId: "I" },
  ]);
});

test.each([
  [["x dtype=int8", "y dtype=int16 same-dtype=x"], "asks for dtype"],
  [["x shape=[4]", "x shape=[5]"], "it asks for extent 5, but the function requires 4"],
  [["x rank=1 shape=[a, b, ...]"], "a tensor of rank 1 has no axis 1"],
  [["x same-rank=w"], 'there is no parameter "w"'],
])("%j cannot hold", (tags, reason) => {
  expect(() => stateAll(tags)).toThrow(reason);
});

test("tags are found in every style of comment, and only at the start of a line", () => {
  const comment = "/** @tensor a rank=1 */\r\n/// \\tensor b rank=2\n * A @tensor c\n * @tensors d";
  expect(findTensorTags(comment)).toEqual(["a rank=1", "b rank=2"]);
});

test("spaces and repeats in a list do not matter", () => {
  expect(state("x  dtype = int8 | float32x4|int8 rank=0")).toEqual({
    dtypes: ["int8", "float32x4"],
    ranks: [0],
    stated: true,
  });
});

test.each([
  ["", "it names no parameter"],
  ["rank=2", "it names no parameter"],
  ["x", "it states no fact"],
  ["x float32", '"float32" is not a fact'],
  ["x rank=two", '"two" is not a rank'],
  ["x rank=65", "65 is not a rank"],
  ["x rank=1 rank=2", "rank is given twice"],
  ["x shape=n", "a shape is written in brackets"],
  ["x shape=[n+1]", '"n+1" is not an extent or a name'],
  ["x shape=[..., ...]", 'only one "..."'],
  ["x dtype=", '"" is not a dtype'],
  ["x device=cuda:0", '"cuda:0" is not a device type'],
  ["x device=__proto__", '"__proto__" is not a device type'],
])("%j is rejected", (tag, reason) => {
  expect(() => state(tag)).toThrow(reason);
});

test("any text gives a contract or a ContractError", () => {
  const word = fc.constantFrom(
    "x",
    " ",
    "=",
    "|",
    "dtype",
    "rank",
    "device",
    "contiguous",
    "2",
    "shape",
    "[",
    "]",
    ",",
  );
  const text = fc.array(fc.oneof(word, fc.string())).map((words) => words.join(""));
  fc.assert(
    fc.property(text, (tag) => {
      try {
        return state(tag).stated;
      } catch (error) {
        return error instanceof ContractError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
