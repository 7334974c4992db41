// Attention over a paged KV cache, for one new token in each sequence.
#include "attention.h"

#include <tvm/ffi/reflection/registry.h>

#include "../common/checks.h"
#include "../common/run.h"

namespace samples {

// From here on a bare `Tensor` is this one, although `kernel::Tensor` is declared too.
using tvm::ffi::Tensor;

static kernel::Tensor Rows(TensorView tensor, int64_t row_length) {
  return {tensor.data_ptr(), row_length};
}

// Checks the arguments, and describes them as one partition.
static kernel::AttentionWork Describe(TensorView query, TensorView key_cache,
                                      TensorView value_cache, TensorView page_table,
                                      TensorView context_lengths, TensorView longest_context,
                                      TensorView output) {
  CheckDense<3>(query, "query");
  CheckFloating(query, "query");
  CheckDense<4>(key_cache, "key_cache");
  CheckSameDType(key_cache, query, "key_cache");
  CheckDense<4>(value_cache, "value_cache");
  CheckSameDType(value_cache, query, "value_cache");
  CheckDense<2>(page_table, "page_table");
  CheckInt32(page_table, "page_table");
  CheckDense<1>(context_lengths, "context_lengths");
  CheckInt32(context_lengths, "context_lengths");
  CheckDense<1>(longest_context, "longest_context");
  CheckInt32(longest_context, "longest_context");
  TVM_FFI_CHECK(longest_context.device().device_type == kDLCPU, ValueError)
      << "longest_context must be on the CPU";
  CheckDense<3>(output, "output");
  CheckSameDType(output, query, "output");

  const int64_t sequences = query.size(0), heads = query.size(1), head_size = query.size(2);
  const int64_t pages = key_cache.size(0), kv_heads = key_cache.size(1);
  const int64_t page_size = key_cache.size(2);
  CheckShape(key_cache, {pages, kv_heads, page_size, head_size}, "key_cache");
  CheckShape(value_cache, {pages, kv_heads, page_size, head_size}, "value_cache");
  CheckShape(page_table, {sequences, page_table.size(1)}, "page_table");
  CheckShape(context_lengths, {sequences}, "context_lengths");
  CheckShape(longest_context, {1}, "longest_context");
  CheckShape(output, {sequences, heads, head_size}, "output");
  CheckSameDevice(key_cache, query, "key_cache");
  CheckSameDevice(value_cache, query, "value_cache");
  CheckSameDevice(page_table, query, "page_table");
  CheckSameDevice(context_lengths, query, "context_lengths");
  CheckSameDevice(output, query, "output");
  TVM_FFI_CHECK(query.numel() > 0 && head_size <= kernel::kWidestHead, ValueError)
      << "query must not be empty, and a head may have at most " << kernel::kWidestHead
      << " elements";
  TVM_FFI_CHECK(kv_heads > 0 && heads % kv_heads == 0, ValueError)
      << "the query's heads must be a multiple of the caches'";
  const int64_t longest = *static_cast<const int32_t*>(longest_context.data_ptr());
  TVM_FFI_CHECK(longest >= 0 && longest <= page_table.size(1) * page_size, ValueError)
      << "page_table has no room for " << longest << " tokens";

  kernel::AttentionWork work{};
  work.dtype = query.dtype();
  work.query = Rows(query, head_size);
  work.key_cache = Rows(key_cache, head_size);
  work.value_cache = Rows(value_cache, head_size);
  work.page_table = Rows(page_table, page_table.size(1));
  work.output = Rows(output, head_size);
  work.context_lengths = static_cast<const int32_t*>(context_lengths.data_ptr());
  work.queries = sequences * heads;
  work.heads = heads;
  work.kv_heads = kv_heads;
  work.head_size = head_size;
  work.pages = pages;
  work.page_size = page_size;
  work.longest_context = work.partition_size = longest;
  work.partitions = 1;
  return work;
}

static kernel::AttentionWork Partition(kernel::AttentionWork work, TensorView query,
                                       int32_t partition_size, TensorView maxima, TensorView sums,
                                       TensorView outputs) {
  CheckDense<3>(maxima, "partial_maxima");
  CheckFloat32(maxima, "partial_maxima");
  CheckDense<3>(sums, "partial_sums");
  CheckFloat32(sums, "partial_sums");
  CheckDense<4>(outputs, "partial_outputs");
  CheckFloat32(outputs, "partial_outputs");
  TVM_FFI_CHECK(partition_size > 0, ValueError) << "partition_size must be positive";
  work.partition_size = partition_size;
  work.partitions = std::max<int64_t>((work.longest_context - 1) / partition_size + 1, 1);
  const int64_t room = std::max(maxima.size(2), work.partitions);
  CheckShape(maxima, {query.size(0), work.heads, room}, "partial_maxima");
  CheckShape(sums, {query.size(0), work.heads, room}, "partial_sums");
  CheckShape(outputs, {query.size(0), work.heads, room, work.head_size}, "partial_outputs");
  CheckSameDevice(maxima, query, "partial_maxima");
  CheckSameDevice(sums, query, "partial_sums");
  CheckSameDevice(outputs, query, "partial_outputs");
  work.partial_maxima = Rows(maxima, room);
  work.partial_sums = Rows(sums, room);
  work.partial_outputs = Rows(outputs, room * work.head_size);
  return work;
}

/**
 * Attends to each whole context in one pass. Best when there are many sequences, or short ones.
 * @param query The new token of each sequence: `[sequences, heads, head_size]`.
 * @param key_cache `[pages, kv_heads, page_size, head_size]`. Query heads share KV heads evenly.
 * @param value_cache Shaped like `key_cache`.
 * @param page_table Each sequence's pages, in order. A page that the cache lacks is skipped.
 * @param context_lengths How many tokens each sequence has in the cache.
 * @param longest_context The greatest of them, on the CPU, so that no launch waits for the GPU.
 * @param output Receives the result, shaped like `query`.
 */
void OnePass(Tensor query, Tensor key_cache, Tensor value_cache, Tensor page_table,
             Tensor context_lengths, Tensor longest_context, Tensor output) {
  const kernel::AttentionWork work =
      Describe(query, key_cache, value_cache, page_table, context_lengths, longest_context, output);
  Run(query.device(), work);
}

/**
 * Attends to the partitions of each context side by side, and then merges them. This keeps a GPU
 * busy with a few long sequences. The other parameters are those of `one_pass`.
 * @param partition_size The tokens in a partition.
 * @param partial_maxima Scratch: `[sequences, heads, partitions]`, with at least as many
 *     partitions as the longest context needs.
 * @param partial_sums Scratch, shaped like `partial_maxima`.
 * @param partial_outputs Scratch: `[sequences, heads, partitions, head_size]`.
 */
void Partitioned(Tensor query, Tensor key_cache, Tensor value_cache, Tensor page_table,
                 Tensor context_lengths, Tensor longest_context, int32_t partition_size,
                 Tensor partial_maxima, Tensor partial_sums, Tensor partial_outputs,
                 Tensor output) {
  const kernel::AttentionWork whole =
      Describe(query, key_cache, value_cache, page_table, context_lengths, longest_context, output);
  const kernel::AttentionWork split =
      Partition(whole, query, partition_size, partial_maxima, partial_sums, partial_outputs);
  Run(query.device(), split);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = tvm::ffi::reflection;
  refl::GlobalDef()
      .def("attention.one_pass", OnePass)
      .def("attention.partitioned", Partitioned)
      .def(
          "attention.decode",
          [](Tensor query, Tensor key_cache, Tensor value_cache, Tensor page_table,
             Tensor context_lengths, Tensor longest_context, int32_t partition_size,
             Tensor partial_maxima, Tensor partial_sums, Tensor partial_outputs,
             Tensor output) -> int32_t {
            const kernel::AttentionWork whole = Describe(query, key_cache, value_cache, page_table,
                                                         context_lengths, longest_context, output);
            const kernel::AttentionWork split = Partition(
                whole, query, partition_size, partial_maxima, partial_sums, partial_outputs);
            constexpr int64_t kQueriesThatFillAGpu = 512;
            const auto& chosen = whole.queries < kQueriesThatFillAGpu ? split : whole;
            Run(query.device(), chosen);
            return chosen.partitions;
          },
          "Takes the parameters of `partitioned`, but makes one pass when the contexts fit in one "
          "partition or the queries alone fill the GPU. Returns the number of partitions used.");
}

}  // namespace samples
