// Greedy decoding of a batch of prompts.
import { Decoder, type Row } from "./decoder.js";
import type { Model } from "./model.js";

/** Bounds the memory that a long prompt needs. */
const MOST_PROMPT_ROWS = 64;

export interface GenerateOptions {
  /** For each sequence. */
  maxTokens: number;
  /** Replays each decode step as a CUDA graph. */
  graph?: boolean;
  signal?: AbortSignal;
}

/** Yields each new token as it comes. A sequence ends at a stop token, which is not yielded. */
export async function* generate(
  model: Model,
  prompts: number[][],
  { maxTokens, graph = false, signal }: GenerateOptions,
): AsyncGenerator<Row> {
  if (prompts.some((tokens) => tokens.length === 0)) throw new RangeError("A prompt is empty.");
  if (prompts.flat().some((token) => !(token >= 0 && token < model.vocabulary)))
    throw new RangeError("A prompt has a token that the model lacks.");
  const lengths = prompts.map(({ length }) => length);
  using decoder = new Decoder(model, prompts.length, Math.max(1, ...lengths) + maxTokens);

  // The last token of each prompt is left for the first decode step.
  const all = prompts.map((tokens, sequence) =>
    tokens.map((token, position) => ({ sequence, position, token })),
  );
  const context = all.flatMap((rows) => rows.slice(0, -1));
  for (let start = 0; start < context.length; start += MOST_PROMPT_ROWS) {
    signal?.throwIfAborted();
    await decoder.step(context.slice(start, start + MOST_PROMPT_ROWS));
  }

  let rows = all.flatMap((rows) => rows.slice(-1));
  for (let count = 0; count < maxTokens && rows.length > 0; count++) {
    signal?.throwIfAborted();
    const { next } = await decoder.step(rows, { graph });
    rows = rows
      .map(({ sequence, position }, at) => ({
        sequence,
        position: position + 1,
        token: next[at] ?? -1,
      }))
      .filter(({ token }) => !model.stopTokens.includes(token));
    yield* rows;
  }
}
