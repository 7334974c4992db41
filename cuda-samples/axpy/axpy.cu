#include "../common/launch.cuh"
#include "axpy.h"

namespace samples {

__global__ void AxpyKernel(AxpyWork work) {
  for (int64_t i = FirstElement(); i < work.length; i += GridSize()) {
    work.y[i] += work.a * work.x[i];
  }
}

const char* RunOnCuda(const AxpyWork& work, void* stream) {
  AxpyKernel<<<BlocksFor(work.length), kThreads, 0, static_cast<cudaStream_t>(stream)>>>(work);
  return LaunchError();
}

}  // namespace samples
