#include "../common/launch.cuh"
#include "adam.h"

namespace samples {

__global__ void AdamKernel(AdamWork work) {
  for (int64_t i = FirstElement(); i < work.length; i += GridSize()) work.Update(i);
}

const char* RunOnCuda(const AdamWork& work, void* stream) {
  AdamKernel<<<BlocksFor(work.length), kThreads, 0, static_cast<cudaStream_t>(stream)>>>(work);
  return LaunchError();
}

}  // namespace samples
