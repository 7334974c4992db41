#include "../common/floats.h"
#include "../common/launch.cuh"
#include "rmsnorm.h"

namespace samples {

// As many elements as one load fetches.
template <typename T, int kLength>
struct alignas(sizeof(T) * kLength) Packet {
  T at[kLength];
};

__device__ float BlockSum(float value) {
  __shared__ float of_warp[kWarps];
  value = WarpSum(value);
  const int lane = threadIdx.x % kWarpSize;
  if (lane == 0) of_warp[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  return WarpSum(lane < kWarps ? of_warp[lane] : 0.0f);
}

// One block for each row. The second pass finds the row in the cache.
template <typename T, int kLength>
__global__ void RmsNormKernel(RmsNormWork work) {
  using Elements = Packet<T, kLength>;
  const int64_t packets = work.width / kLength;
  const Elements* input = static_cast<const Elements*>(work.input) + blockIdx.x * packets;
  const Elements* weight = static_cast<const Elements*>(work.weight);
  Elements* output = static_cast<Elements*>(work.output) + blockIdx.x * packets;

  float squares = 0;
  for (int64_t i = threadIdx.x; i < packets; i += kThreads) {
    const Elements values = input[i];
    for (T value : values.at) squares += float(value) * float(value);
  }
  const float scale = rsqrtf(BlockSum(squares) / work.width + work.epsilon);
  for (int64_t i = threadIdx.x; i < packets; i += kThreads) {
    Elements values = input[i];
    const Elements weights = weight[i];
    for (int j = 0; j < kLength; ++j) {
      values.at[j] = T(float(values.at[j]) * scale * float(weights.at[j]));
    }
    output[i] = values;
  }
}

const char* RunOnCuda(const RmsNormWork& work, void* stream) {
  WithElementType(work.dtype, [&](auto element) {
    using T = decltype(element);
    constexpr int kWidestLoad = 16;
    const uintptr_t offsets = uintptr_t(work.input) | uintptr_t(work.weight) |
                              uintptr_t(work.output) | work.width * sizeof(T);
    auto kernel = offsets % kWidestLoad == 0 ? RmsNormKernel<T, kWidestLoad / sizeof(T)>
                                             : RmsNormKernel<T, 1>;
    kernel<<<work.rows, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(work);
  });
  return LaunchError();
}

}  // namespace samples
