#include "../common/floats.h"
#include "attention.h"

namespace samples::kernel {

template <typename T>
static void AttendToPartition(const AttentionWork& work, int64_t query, int64_t partition) {
  const T* q = work.query.Row<T>(query);
  Partial columns[kWidestHead];
  const int64_t end = work.EndOfPartition(query, partition);
  for (int64_t token = partition * work.partition_size; token < end; ++token) {
    const int64_t row = work.CacheRow(query, token);
    if (row < 0) continue;
    const T* key = work.key_cache.Row<T>(row);
    const T* value = work.value_cache.Row<T>(row);
    float score = 0;
    for (int64_t i = 0; i < work.head_size; ++i) score += float(q[i]) * float(key[i]);
    score /= std::sqrt(static_cast<float>(work.head_size));
    for (int64_t i = 0; i < work.head_size; ++i) columns[i].Merge({score, 1, float(value[i])});
  }
  for (int64_t i = 0; i < work.head_size; ++i) Store<T>(work, query, partition, i, columns[i]);
}

void RunOnCpu(const AttentionWork& work) {
  WithElementType(work.dtype, [&](auto element) {
    using T = decltype(element);
    for (int64_t query = 0; query < work.queries; ++query) {
      for (int64_t partition = 0; partition < work.partitions; ++partition) {
        AttendToPartition<T>(work, query, partition);
      }
      if (work.partitions == 1) continue;
      for (int64_t i = 0; i < work.head_size; ++i) MergePartitions<T>(work, query, i);
    }
  });
}

}  // namespace samples::kernel
