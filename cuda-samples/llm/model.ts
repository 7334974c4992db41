// Loads a Llama model from a Hugging Face folder.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Tensor } from "@ffi-gen/runtime";
import { readSafetensors } from "@ffi-gen/runtime/io";

export type Float = "float32" | "float16" | "bfloat16";
export type Device = "cpu" | "cuda";

interface Rope {
  rope_theta?: number;
  rope_type?: string;
}

/** The part of config.json that matters here. */
interface Config {
  model_type: string;
  hidden_act: string;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads?: number;
  head_dim?: number;
  vocab_size: number;
  rms_norm_eps: number;
  rope_theta?: number;
  rope_parameters?: Rope;
  rope_scaling?: Rope | null;
  attention_bias?: boolean;
  mlp_bias?: boolean;
  tie_word_embeddings?: boolean;
  eos_token_id?: number | number[] | null;
}

export type Model = Awaited<ReturnType<typeof loadModel>>;

export async function loadModel(folder: string, device: Device, dtype: Float) {
  const config: Config = JSON.parse(await readFile(join(folder, "config.json"), "utf8"));
  const rope = config.rope_scaling ?? config.rope_parameters;
  if (config.model_type !== "llama" || config.hidden_act !== "silu")
    throw new Error(`${folder} does not hold a Llama model.`);
  if (config.attention_bias || config.mlp_bias || (rope && rope.rope_type !== "default"))
    throw new Error(`${folder} needs biases or scaled rotary embeddings, which this sample lacks.`);

  const stored = await readSafetensors(folder);
  /** Stacks weights that take the same input, so that one product serves them all. */
  function weight(...names: string[]): Tensor<Float> {
    const parts = names.map((name) => {
      const part = stored.get(`${name}.weight`);
      if (!part) throw new Error(`${folder} has no ${name}.weight.`);
      return part;
    });
    const rows = parts.reduce((sum, { shape: [count = 0] }) => sum + count, 0);
    using stacked = Tensor.empty([rows, ...(parts[0]?.shape.slice(1) ?? [])], dtype, device);
    let start = 0;
    for (const part of parts) {
      using converted = part.astype(dtype);
      using target = stacked.slice(0, start, (start += part.shape[0] ?? 0));
      target.copyFrom(converted);
      part.dispose();
    }
    // Streams need no ordering for memory that none of them writes.
    return stacked.readOnly();
  }

  const embedding = weight("model.embed_tokens");
  return {
    device,
    dtype,
    width: config.hidden_size,
    mlpWidth: config.intermediate_size,
    heads: config.num_attention_heads,
    kvHeads: config.num_key_value_heads ?? config.num_attention_heads,
    headSize: config.head_dim ?? config.hidden_size / config.num_attention_heads,
    vocabulary: config.vocab_size,
    epsilon: config.rms_norm_eps,
    theta: rope?.rope_theta ?? config.rope_theta ?? 10_000,
    stopTokens: [config.eos_token_id ?? []].flat(),
    embedding,
    layers: Array.from({ length: config.num_hidden_layers }, (_, index) => {
      const of = (...names: string[]) =>
        weight(...names.map((name) => `model.layers.${index}.${name}`));
      return {
        attentionNorm: of("input_layernorm"),
        qkv: of("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
        attentionOut: of("self_attn.o_proj"),
        mlpNorm: of("post_attention_layernorm"),
        gateUp: of("mlp.gate_proj", "mlp.up_proj"),
        down: of("mlp.down_proj"),
      };
    }),
    norm: weight("model.norm"),
    head: config.tie_word_embeddings ? embedding : weight("lm_head"),
  };
}
