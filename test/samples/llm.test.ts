import { liveNativeObjects } from "@ffi-gen/runtime";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../cuda-samples/llm/generate.js";
import { loadModel } from "../../cuda-samples/llm/model.js";
import { sourcesOf } from "../../cuda-samples/samples.js";
import { compileFixture } from "../support/compile.js";
import { answersOf, checkGreedy, checkLogits, PROMPTS, writeModel } from "./tiny-llama.js";

let model;

beforeAll(async () => {
  for (const sample of ["rmsnorm", "attention", "llm"] as const) {
    const { load } = await import(`../../generated/${sample}/index.ts`);
    load(compileFixture(sourcesOf(sample, false)));
  }
  model = await loadModel(await writeModel(), "cpu", "float32");
});

test("the logits equal a float64 reference's", () => checkLogits(model));

test("batches that run side by side each give the reference's greedy tokens", async () => {
  const runs = [12, 5].map(async (maxTokens) =>
    checkGreedy(await answersOf(model, { maxTokens }), maxTokens),
  );
  await Promise.all(runs);
});

test("a stop token ends its own sequence alone", async () => {
  const whole = await answersOf(model, { maxTokens: 12 });
  const stop = whole[1][3];
  const expected = whole.map((answer) =>
    answer.includes(stop) ? answer.slice(0, answer.indexOf(stop)) : answer,
  );
  expect(expected.some(({ length }) => length > 4)).toBe(true);
  expect(await answersOf({ ...model, stopTokens: [stop] }, { maxTokens: 12 })).toEqual(expected);
});

test("an abort stops it, and frees its cache", async () => {
  const before = liveNativeObjects();
  const controller = new AbortController();
  const tokens = generate(model, [PROMPTS[0]], { maxTokens: 100, signal: controller.signal });
  await tokens.next();
  controller.abort(new Error("enough"));
  await expect(tokens.next()).rejects.toThrow("enough");
  expect(liveNativeObjects()).toBeLessThanOrEqual(before);
});

test.each([
  [{ model_type: "gpt2" }, "does not hold a Llama model"],
  [{ rope_scaling: { rope_type: "llama3" } }, "scaled rotary embeddings"],
  [{ num_hidden_layers: 3 }, "has no model.layers.2.input_layernorm.weight"],
])("a model with %j is rejected", async (config, message) => {
  await expect(loadModel(await writeModel(config), "cpu", "float32")).rejects.toThrow(message);
});
