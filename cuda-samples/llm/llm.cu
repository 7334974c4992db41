#include <cublas_v2.h>

#include <map>

#include "../common/floats.h"
#include "../common/launch.cuh"
#include "llm.h"

namespace samples::llm {

template <typename T, typename Work>
__global__ void ElementwiseKernel(Work work) {
  for (int64_t i = FirstElement(); i < work.elements; i += GridSize()) work.template Apply<T>(i);
}

template <typename Work>
const char* LaunchElementwise(const Work& work, void* stream) {
  WithElementType(work.dtype, [&](auto element) {
    ElementwiseKernel<decltype(element)>
        <<<BlocksFor(work.elements), kThreads, 0, static_cast<cudaStream_t>(stream)>>>(work);
  });
  return LaunchError();
}

const char* RunOnCuda(const EmbedWork& work, void* stream) {
  return LaunchElementwise(work, stream);
}
const char* RunOnCuda(const RotateWork& work, void* stream) {
  return LaunchElementwise(work, stream);
}
const char* RunOnCuda(const SwiGluWork& work, void* stream) {
  return LaunchElementwise(work, stream);
}

// One block for each row.
template <typename T>
__global__ void ArgmaxKernel(ArgmaxWork work) {
  __shared__ Best of_thread[kThreads];
  const T* input = static_cast<const T*>(work.input) + blockIdx.x * work.width;
  Best best{-INFINITY, 0};
  for (int32_t i = threadIdx.x; i < work.width; i += kThreads) best.Merge({float(input[i]), i});
  of_thread[threadIdx.x] = best;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) of_thread[threadIdx.x].Merge(of_thread[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) work.output[blockIdx.x] = of_thread[0].index;
}

const char* RunOnCuda(const ArgmaxWork& work, void* stream) {
  if (work.rows == 0) return nullptr;
  WithElementType(work.dtype, [&](auto element) {
    ArgmaxKernel<decltype(element)>
        <<<work.rows, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(work);
  });
  return LaunchError();
}

const char* RunOnCuda(const LinearWork& work, void* stream) {
  // A handle belongs to one device, and its stream is state that threads must not share.
  thread_local std::map<int, cublasHandle_t> handles;
  int device = 0;
  cudaGetDevice(&device);
  cublasHandle_t& handle = handles[device];
  cublasStatus_t status = handle ? CUBLAS_STATUS_SUCCESS : cublasCreate(&handle);
  if (!status) status = cublasSetStream(handle, static_cast<cudaStream_t>(stream));
  const cudaDataType type = work.dtype.bits == 32          ? CUDA_R_32F
                            : work.dtype.code == kDLBfloat ? CUDA_R_16BF
                                                           : CUDA_R_16F;
  const float alpha = 1, beta = work.accumulate;
  // cuBLAS is column-major, so it computes the transpose: weight times input transposed.
  if (!status) {
    status =
        cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, work.outputs, work.rows, work.inputs, &alpha,
                     work.weight, type, work.inputs, work.input, type, work.inputs, &beta,
                     work.output, type, work.outputs, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  return status ? cublasGetStatusName(status) : nullptr;
}

}  // namespace samples::llm
