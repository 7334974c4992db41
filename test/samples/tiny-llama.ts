// A small Llama with seeded weights, and what it computes, as plainly as possible in float64.
import { join } from "node:path";
import { writeSafetensors } from "@ffi-gen/runtime/io";
import { assertClose, randomTensor } from "@ffi-gen/runtime/testing";
import { expect } from "vitest";
import { Decoder } from "../../cuda-samples/llm/decoder.js";
import { generate } from "../../cuda-samples/llm/generate.js";
import { temporaryFolder } from "../support/folders.js";

const [WIDTH, MLP, LAYERS, HEADS, KV_HEADS, HEAD, VOCABULARY] = [24, 40, 2, 4, 2, 8, 97];
const [EPSILON, THETA] = [1e-5, 500];

const SHAPES = {
  "model.embed_tokens": [VOCABULARY, WIDTH],
  "model.norm": [WIDTH],
  lm_head: [VOCABULARY, WIDTH],
};
for (let layer = 0; layer < LAYERS; layer++) {
  const shapes = {
    input_layernorm: [WIDTH],
    post_attention_layernorm: [WIDTH],
    "self_attn.q_proj": [HEADS * HEAD, WIDTH],
    "self_attn.k_proj": [KV_HEADS * HEAD, WIDTH],
    "self_attn.v_proj": [KV_HEADS * HEAD, WIDTH],
    "self_attn.o_proj": [WIDTH, HEADS * HEAD],
    "mlp.gate_proj": [MLP, WIDTH],
    "mlp.up_proj": [MLP, WIDTH],
    "mlp.down_proj": [WIDTH, MLP],
  };
  for (const [name, shape] of Object.entries(shapes))
    SHAPES[`model.layers.${layer}.${name}`] = shape;
}
const tensors = new Map(
  Object.entries(SHAPES).map(([name, shape], seed) => [
    `${name}.weight`,
    randomTensor(shape, "bfloat16", { seed }),
  ]),
);
const weights = new Map([...tensors].map(([name, tensor]) => [name, tensor.toArray()]));

export async function writeModel(config = {}) {
  const folder = temporaryFolder({
    "config.json": JSON.stringify({
      ...{ model_type: "llama", hidden_act: "silu", hidden_size: WIDTH, intermediate_size: MLP },
      ...{ num_hidden_layers: LAYERS, num_attention_heads: HEADS, num_key_value_heads: KV_HEADS },
      ...{ head_dim: HEAD, vocab_size: VOCABULARY, rms_norm_eps: EPSILON, rope_theta: THETA },
      ...config,
    }),
  });
  await writeSafetensors(join(folder, "model.safetensors"), tensors);
  return folder;
}

const weight = (name) => weights.get(`${name}.weight`);
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const add = (a, b) => a.map((value, i) => value + b[i]);
const project = (name, x) => weight(name).map((row) => dot(row, x));
const headsOf = (x) =>
  Array.from({ length: x.length / HEAD }, (_, i) => x.slice(i * HEAD, (i + 1) * HEAD));

function normalize(name, x) {
  const root = Math.sqrt(dot(x, x) / x.length + EPSILON);
  return x.map((value, i) => (value / root) * weight(name)[i]);
}

function rotate(x, position) {
  return x.map((value, i) => {
    const angle = position / THETA ** ((2 * (i % (HEAD / 2))) / HEAD);
    return (
      value * Math.cos(angle) +
      (i < HEAD / 2 ? -x[i + HEAD / 2] : x[i - HEAD / 2]) * Math.sin(angle)
    );
  });
}

/** The logits after each token. */
function referenceLogits(tokens) {
  let states = tokens.map((token) => weight("model.embed_tokens")[token]);
  for (let layer = 0; layer < LAYERS; layer++) {
    const at = (name) => `model.layers.${layer}.${name}`;
    const normed = states.map((x) => normalize(at("input_layernorm"), x));
    const split = (name) => normed.map((x) => headsOf(project(at(`self_attn.${name}_proj`), x)));
    const rotated = (name) =>
      split(name).map((heads, position) => heads.map((x) => rotate(x, position)));
    const [queries, keys, values] = [rotated("q"), rotated("k"), split("v")];
    states = states.map((state, position) => {
      const attended = queries[position].flatMap((query, head) => {
        const shared = Math.floor((head * KV_HEADS) / HEADS);
        const scores = keys
          .slice(0, position + 1)
          .map((key) => Math.exp(dot(query, key[shared]) / Math.sqrt(HEAD)));
        const total = scores.reduce((a, b) => a + b);
        return query.map(
          (_, i) =>
            dot(
              scores,
              values.map((value) => value[shared][i]),
            ) / total,
        );
      });
      const x = add(state, project(at("self_attn.o_proj"), attended));
      const input = normalize(at("post_attention_layernorm"), x);
      const up = project(at("mlp.up_proj"), input);
      const gated = project(at("mlp.gate_proj"), input).map(
        (gate, i) => (gate / (1 + Math.exp(-gate))) * up[i],
      );
      return add(x, project(at("mlp.down_proj"), gated));
    });
  }
  return states.map((x) => project("lm_head", normalize("model.norm", x)));
}

/** One is longer than a step of the prompt, a page and a partition. */
export const PROMPTS = [1, 140, 17].map((length, seed) =>
  randomTensor([length], "int32", { seed, max: VOCABULARY }).toArray(),
);

export async function answersOf(model, options) {
  const answers = PROMPTS.map(() => []);
  for await (const { sequence, token } of generate(model, PROMPTS, options))
    answers[sequence].push(token);
  return answers;
}

export async function checkLogits(model) {
  const rows = PROMPTS.flatMap((tokens, sequence) =>
    tokens.map((token, position) => ({ sequence, position, token })),
  );
  using decoder = new Decoder(model, PROMPTS.length, 140);
  const { logits } = await decoder.step(rows);
  assertClose(logits, PROMPTS.flatMap(referenceLogits), { rtol: 0, atol: 2e-4 });
}

/** Each token must be the reference's choice after the tokens before it. */
export function checkGreedy(answers, length) {
  for (const [sequence, answer] of answers.entries()) {
    const prompt = PROMPTS[sequence];
    const logits = referenceLogits([...prompt, ...answer]).slice(prompt.length - 1, -1);
    expect(answer).toHaveLength(length);
    expect(answer).toEqual(logits.map((row) => row.indexOf(Math.max(...row))));
  }
}
