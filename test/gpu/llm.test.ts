import { cuda } from "@ffi-gen/runtime";
import { beforeAll, expect, it } from "vitest";
import { loadModel } from "../../cuda-samples/llm/model.js";
import { answersOf, checkGreedy, checkLogits, writeModel } from "../samples/tiny-llama.js";
import { describeGpu, loadSample } from "./gpu.js";

describeGpu("the language model", () => {
  let model;
  beforeAll(async () => {
    await Promise.all(["rmsnorm", "attention", "llm"].map(loadSample));
    model = await loadModel(await writeModel(), "cuda", "float32");
  });

  it("has the logits of a float64 reference", () => checkLogits(model));

  it("decodes eagerly and by graph, side by side on two streams", async () => {
    const runs = [false, true].map((graph) => answersOf(model, { maxTokens: 12, graph }));
    for (const answers of await Promise.all(runs)) checkGreedy(answers, 12);
  });

  it("gives its memory back", async () => {
    const used = () => (cuda.trimMemory(), cuda.memoryInfo().used);
    const before = used();
    await answersOf(model, { maxTokens: 12, graph: true });
    expect(used()).toBeLessThanOrEqual(before);
  });
});
