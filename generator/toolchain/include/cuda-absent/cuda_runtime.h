// Replaces what nvcc includes by itself, on a machine without CUDA's headers. It declares
// the language's keywords and the types that launchers take. Device functions are left out:
// an error in a kernel's body decides no signature.
#ifndef FFI_GEN_CUDA_RUNTIME_H_
#define FFI_GEN_CUDA_RUNTIME_H_

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#define FFI_GEN_VECTORS(name, T) \
  struct name##1 { T x; };       \
  struct name##2 { T x, y; };    \
  struct name##3 { T x, y, z; }; \
  struct name##4 { T x, y, z, w; }
FFI_GEN_VECTORS(char, signed char);
FFI_GEN_VECTORS(uchar, unsigned char);
FFI_GEN_VECTORS(short, short);
FFI_GEN_VECTORS(ushort, unsigned short);
FFI_GEN_VECTORS(int, int);
FFI_GEN_VECTORS(uint, unsigned);
FFI_GEN_VECTORS(float, float);
FFI_GEN_VECTORS(double, double);
#undef FFI_GEN_VECTORS

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;
__device__ void __syncthreads();

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)

// Left without a body or values beyond success, so that it cannot pass for the real list.
typedef enum cudaError : unsigned cudaError_t;
constexpr cudaError_t cudaSuccess{};

extern "C" {
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
// Clang turns <<<...>>> into a call of this.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void* stream = 0);
}

#endif  // FFI_GEN_CUDA_RUNTIME_H_
