import { Tensor } from "@ffi-gen/runtime";
import { attention } from "../../generated/attention/index.js";

const [PAGES, PAGE_SIZE, HEAD_SIZE, PARTITION_SIZE, PARTITIONS] = [64, 16, 4, 256, 4];

export function main(device: "cpu" | "cuda"): void {
  // All keys are equal, so the result is the mean of the values: each is its page's number.
  const shape = [PAGES, 1, PAGE_SIZE, HEAD_SIZE] as const;
  const pageNumbers = Float32Array.from({ length: PAGES * PAGE_SIZE * HEAD_SIZE }, (_, index) =>
    Math.floor(index / (PAGE_SIZE * HEAD_SIZE)),
  );
  using keys = Tensor.zeros(shape, "float16", device);
  using values = Tensor.from(pageNumbers, shape, "float16").to(device);
  const pages = Int32Array.from({ length: PAGES }, (_, page) => page);
  using pageTable = Tensor.from(pages, [1, PAGES]).to(device);
  using query = Tensor.zeros([1, 1, HEAD_SIZE], "float16", device);
  using output = Tensor.empty([1, 1, HEAD_SIZE], "float16", device);
  using maxima = Tensor.empty([1, 1, PARTITIONS], "float32", device);
  using sums = Tensor.empty([1, 1, PARTITIONS], "float32", device);
  using partials = Tensor.empty([1, 1, PARTITIONS, HEAD_SIZE], "float32", device);

  for (const tokens of [32, 1024]) {
    const longest = Int32Array.of(tokens);
    using lengths = Tensor.from(longest).to(device);
    const used = attention.decode({
      query,
      key_cache: keys,
      value_cache: values,
      page_table: pageTable,
      context_lengths: lengths,
      longest_context: longest,
      partition_size: PARTITION_SIZE,
      partial_maxima: maxima,
      partial_sums: sums,
      partial_outputs: partials,
      output,
    });
    console.log(`${tokens} tokens in ${used} partition(s): [${output.toTypedArray().join(", ")}]`);
  }
}
