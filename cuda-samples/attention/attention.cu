#include "../common/floats.h"
#include "../common/launch.cuh"
#include "attention.h"

namespace samples::kernel {

constexpr int kColumnsPerLane = kWidestHead / kWarpSize;
static_assert(kThreads >= kWidestHead, "each column needs a thread");

// One block for each query and partition. Warps take turns at the tokens, and a warp's lanes
// share out the columns, so that loads are coalesced. The softmax is kept up to date token by
// token: keys and values are read once, and no scores are stored.
template <typename T>
__global__ void AttendKernel(AttentionWork work) {
  const int64_t query = blockIdx.x, partition = blockIdx.y;
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  auto load = [&](const Tensor& tensor, int64_t row, int i) {
    const int column = i * kWarpSize + lane;
    return column < work.head_size ? float(tensor.Row<T>(row)[column]) : 0.0f;
  };

  float q[kColumnsPerLane], weighted[kColumnsPerLane] = {};
  for (int i = 0; i < kColumnsPerLane; ++i) {
    q[i] = load(work.query, query, i) * rsqrtf(work.head_size);
  }
  float maximum = -INFINITY, sum = 0;
  const int64_t end = work.EndOfPartition(query, partition);
  for (int64_t token = partition * work.partition_size + warp; token < end; token += kWarps) {
    const int64_t row = work.CacheRow(query, token);
    if (row < 0) continue;
    float score = 0;
    for (int i = 0; i < kColumnsPerLane; ++i) score += q[i] * load(work.key_cache, row, i);
    score = WarpSum(score);
    const float larger = fmaxf(maximum, score);
    const float decay = expf(maximum - larger), weight = expf(score - larger);
    for (int i = 0; i < kColumnsPerLane; ++i) {
      weighted[i] = weighted[i] * decay + weight * load(work.value_cache, row, i);
    }
    sum = sum * decay + weight;
    maximum = larger;
  }

  __shared__ float maxima[kWarps], sums[kWarps], columns[kWarps][kWidestHead];
  if (lane == 0) {
    maxima[warp] = maximum;
    sums[warp] = sum;
  }
  for (int i = 0; i < kColumnsPerLane; ++i) columns[warp][i * kWarpSize + lane] = weighted[i];
  __syncthreads();
  if (threadIdx.x >= work.head_size) return;
  Partial total;
  for (int i = 0; i < kWarps; ++i) total.Merge({maxima[i], sums[i], columns[i][threadIdx.x]});
  Store<T>(work, query, partition, threadIdx.x, total);
}

template <typename T>
__global__ void MergeKernel(AttentionWork work) {
  MergePartitions<T>(work, blockIdx.x, threadIdx.x);
}

const char* RunOnCuda(const AttentionWork& work, void* handle) {
  const auto stream = static_cast<cudaStream_t>(handle);
  WithElementType(work.dtype, [&](auto element) {
    using T = decltype(element);
    AttendKernel<T><<<dim3(work.queries, work.partitions), kThreads, 0, stream>>>(work);
    if (work.partitions > 1) MergeKernel<T><<<work.queries, work.head_size, 0, stream>>>(work);
  });
  return LaunchError();
}

}  // namespace samples::kernel
