// What the kernels share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

namespace samples {

constexpr int kWarpSize = 32;
constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;

// For kernels that stride over their elements by the size of the grid.
inline unsigned BlocksFor(int64_t elements) {
  constexpr int64_t kEnoughToFillAnyGpu = 1 << 16;
  return std::clamp<int64_t>((elements + kThreads - 1) / kThreads, 1, kEnoughToFillAnyGpu);
}

__device__ inline int64_t FirstElement() { return int64_t{blockIdx.x} * kThreads + threadIdx.x; }
__device__ inline int64_t GridSize() { return int64_t{gridDim.x} * kThreads; }

// Every lane gets the sum.
__device__ inline float WarpSum(float value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

// CUDA's name for what went wrong in the last launch, or null.
inline const char* LaunchError() {
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorName(status);
}

}  // namespace samples
