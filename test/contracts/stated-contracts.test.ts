import fc from "fast-check";
import { expect, test } from "vitest";
import {
  ContractError,
  findTensorTags,
  parseTensorTag,
  stateContract,
} from "../../generator/model/stated-contracts.js";

const state = (tag) => stateContract(parseTensorTag(tag).contract);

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
  ["x dtype=", '"" is not a dtype'],
  ["x device=cuda:0", '"cuda:0" is not a device type'],
  ["x device=__proto__", '"__proto__" is not a device type'],
])("%j is refused", (tag, reason) => {
  expect(() => state(tag)).toThrow(reason);
});

test("any text gives a contract or a ContractError", () => {
  const word = fc.constantFrom("x", " ", "=", "|", "dtype", "rank", "device", "contiguous", "2");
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
