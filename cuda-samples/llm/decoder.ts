// One pass through the model for several tokens, of one sequence or of many.
import { type DType, Graph, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { attention } from "../../generated/attention/index.js";
import { argmax, embed, linear, rotate_and_cache, swiglu } from "../../generated/llm/index.js";
import { rmsnorm_into } from "../../generated/rmsnorm/index.js";
import type { Model } from "./model.js";

const PAGE_SIZE = 16;
const PARTITION_SIZE = 128;

/** A token, at a position of a sequence whose earlier positions are in this step or a past one. */
export interface Row {
  sequence: number;
  position: number;
  token: number;
}

/** Holds the KV cache of a batch of sequences. Each decoder has its own stream. */
export class Decoder {
  readonly #model: Model;
  readonly #stream: Stream | undefined;
  readonly #owned: Disposable[] = [];
  readonly #layers;
  readonly #pagesEach: number;
  /** By their number of rows, since a graph replays with fixed shapes and addresses. */
  readonly #steps = new Map<number, ReturnType<Decoder["prepare"]>>();
  readonly #graphs = new Map<number, Graph>();

  constructor(model: Model, sequences: number, longest: number) {
    this.#model = model;
    this.#stream = model.device === "cuda" ? this.#own(new Stream()) : undefined;
    this.#pagesEach = Math.ceil(longest / PAGE_SIZE);
    const shape = [sequences * this.#pagesEach, model.kvHeads, PAGE_SIZE, model.headSize];
    this.#layers = model.layers.map((weights) => ({
      ...weights,
      key_cache: this.#empty(shape, model.dtype),
      value_cache: this.#empty(shape, model.dtype),
    }));
  }

  /** Gives each row's likeliest next token, and its logits, which last until the next step. */
  async step(rows: Row[], { graph = false } = {}): Promise<{ next: number[]; logits: Tensor }> {
    const run = async () => {
      const isNew = !this.#steps.has(rows.length);
      const step = this.#steps.get(rows.length) ?? this.prepare(rows.length);
      this.#steps.set(rows.length, step);
      const pagesOf = ({ sequence }: Row) =>
        Array.from({ length: this.#pagesEach }, (_, page) => sequence * this.#pagesEach + page);
      step.tokens.enqueueCopyFrom(Int32Array.from(rows, ({ token }) => token));
      step.lengths.enqueueCopyFrom(Int32Array.from(rows, ({ position }) => position + 1));
      step.page_table.enqueueCopyFrom(Int32Array.from(rows.flatMap(pagesOf)));
      // The first pass of each size is never captured, since cuBLAS sets itself up in it.
      if (graph && this.#stream && !isNew) {
        const captured =
          this.#graphs.get(rows.length) ?? this.#own(Graph.capture(this.#stream, step.forward));
        this.#graphs.set(rows.length, captured);
        captured.replay();
      } else {
        step.forward();
      }
      using next = await step.next.toAsync("cpu");
      return { next: [...next.toTypedArray()], logits: step.logits };
    };
    return this.#stream ? withStream(this.#stream, run) : run();
  }

  private prepare(rows: number) {
    const { dtype, width, mlpWidth, heads, kvHeads, headSize, epsilon, theta } = this.#model;
    const { embedding, norm, head, vocabulary } = this.#model;
    const floats = (...shape: number[]) => this.#empty([rows, ...shape], dtype);
    const integers = (...shape: number[]) => this.#empty([rows, ...shape], "int32");
    const [tokens, lengths, next] = [integers(), integers(), integers()];
    const page_table = integers(this.#pagesEach);
    const [hidden, normed, logits] = [floats(width), floats(width), floats(vocabulary)];
    const qkv = floats((heads + 2 * kvHeads) * headSize);
    const [query, output] = [floats(heads, headSize), floats(heads, headSize)];
    const attended = this.#own(output.reshape([rows, -1]));
    const [gateUp, activated] = [floats(2 * mlpWidth), floats(mlpWidth)];
    const longest_context = this.#own(Tensor.from(Int32Array.of(this.#pagesEach * PAGE_SIZE)));
    const partials = [rows, heads, Math.ceil((this.#pagesEach * PAGE_SIZE) / PARTITION_SIZE)];
    const partial_maxima = this.#empty(partials, "float32");
    const partial_sums = this.#empty(partials, "float32");
    const partial_outputs = this.#empty([...partials, headSize], "float32");

    const forward = (): void => {
      embed(embedding, tokens, hidden);
      for (const layer of this.#layers) {
        const { key_cache, value_cache } = layer;
        rmsnorm_into(hidden, layer.attentionNorm, normed, epsilon);
        linear(normed, layer.qkv, qkv);
        rotate_and_cache({ qkv, lengths, page_table, theta, query, key_cache, value_cache });
        attention.decode({
          query,
          key_cache,
          value_cache,
          page_table,
          context_lengths: lengths,
          longest_context,
          partition_size: PARTITION_SIZE,
          partial_maxima,
          partial_sums,
          partial_outputs,
          output,
        });
        linear({ input: attended, weight: layer.attentionOut, output: hidden, accumulate: true });
        rmsnorm_into(hidden, layer.mlpNorm, normed, epsilon);
        linear(normed, layer.gateUp, gateUp);
        swiglu(gateUp, activated);
        linear({ input: activated, weight: layer.down, output: hidden, accumulate: true });
      }
      rmsnorm_into(hidden, norm, normed, epsilon);
      linear(normed, head, logits);
      argmax(logits, next);
    };
    return { tokens, lengths, page_table, next, logits, forward };
  }

  #empty<D extends DType>(shape: number[], dtype: D): Tensor<D> {
    return this.#own(Tensor.empty(shape, dtype, this.#model.device));
  }

  #own<T extends Disposable>(resource: T): T {
    this.#owned.push(resource);
    return resource;
  }

  [Symbol.dispose](): void {
    for (const resource of this.#owned.splice(0).reverse()) resource[Symbol.dispose]();
  }
}
