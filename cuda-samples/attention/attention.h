// What the kernels and their CPU twin share: where things lie, and how partitions are merged.
#pragma once

#include <dlpack/dlpack.h>

#include <cmath>
#include <cstdint>

#include "../common/portable.h"

namespace samples::kernel {

constexpr int kWidestHead = 256;

// A kernel's own idea of a tensor. It shares its name with TVM-FFI's class, as happens in real
// code, and could not cross the FFI.
struct Tensor {
  void* data;
  int64_t row_length;

  template <typename T>
  SAMPLES_PORTABLE T* Row(int64_t index) const {
    return static_cast<T*>(data) + index * row_length;
  }
};

// A "query" is one head of one sequence.
struct AttentionWork {
  DLDataType dtype;
  Tensor query, key_cache, value_cache, page_table, output;
  const int32_t* context_lengths;
  int64_t queries, heads, kv_heads, head_size, pages, page_size, longest_context;
  // With one partition, the result goes straight to `output` and the partial tensors are unused.
  int64_t partitions, partition_size;
  Tensor partial_maxima, partial_sums, partial_outputs;

  SAMPLES_PORTABLE int64_t EndOfPartition(int64_t query_index, int64_t partition) const {
    const int64_t length = context_lengths[query_index / heads];
    const int64_t end = (partition + 1) * partition_size;
    const int64_t limit = end < longest_context ? end : longest_context;
    return length < limit ? length : limit;
  }

  // The token's row in both caches, or -1 if its page does not exist.
  SAMPLES_PORTABLE int64_t CacheRow(int64_t query_index, int64_t token) const {
    const int64_t page = page_table.Row<int32_t>(query_index / heads)[token / page_size];
    const int64_t kv_head = query_index % heads / (heads / kv_heads);
    if (page < 0 || page >= pages) return -1;
    return (page * kv_heads + kv_head) * page_size + token % page_size;
  }
};

// One column of a softmax-weighted sum over some tokens, scaled by exp(-maximum).
struct Partial {
  float maximum = -INFINITY;
  float sum = 0;
  float weighted = 0;

  SAMPLES_PORTABLE void Merge(Partial other) {
    if (other.sum == 0) return;
    const float larger = fmaxf(maximum, other.maximum);
    const float ours = expf(maximum - larger), theirs = expf(other.maximum - larger);
    *this = {larger, sum * ours + other.sum * theirs, weighted * ours + other.weighted * theirs};
  }

  // An empty context attends to nothing.
  SAMPLES_PORTABLE float Result() const { return sum == 0 ? 0 : weighted / sum; }
};

template <typename T>
SAMPLES_PORTABLE void Store(const AttentionWork& work, int64_t query, int64_t partition,
                            int64_t column, Partial partial) {
  if (work.partitions == 1) {
    work.output.Row<T>(query)[column] = T(partial.Result());
    return;
  }
  work.partial_outputs.Row<float>(query)[partition * work.head_size + column] = partial.weighted;
  if (column > 0) return;
  work.partial_maxima.Row<float>(query)[partition] = partial.maximum;
  work.partial_sums.Row<float>(query)[partition] = partial.sum;
}

template <typename T>
SAMPLES_PORTABLE void MergePartitions(const AttentionWork& work, int64_t query, int64_t column) {
  Partial total;
  for (int64_t partition = 0; partition < work.partitions; ++partition) {
    total.Merge({work.partial_maxima.Row<float>(query)[partition],
                 work.partial_sums.Row<float>(query)[partition],
                 work.partial_outputs.Row<float>(query)[partition * work.head_size + column]});
  }
  work.output.Row<T>(query)[column] = T(total.Result());
}

void RunOnCpu(const AttentionWork& work);
const char* RunOnCuda(const AttentionWork& work, void* stream);

}  // namespace samples::kernel
