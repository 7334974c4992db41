#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

using tvm::ffi::TensorView;

// ffi-gen reads these checks, so the editor rejects a tensor of another dtype, rank or device.
static void CheckVector(TensorView vector) {
  constexpr DLDataType kFloat32{kDLFloat, 32, 1};
  TVM_FFI_CHECK(vector.dtype() == kFloat32, TypeError) << "expected float32";
  TVM_FFI_CHECK(vector.ndim() == 1, ValueError) << "expected a vector";
  TVM_FFI_CHECK(vector.IsContiguous(), ValueError) << "expected no gaps between elements";
  TVM_FFI_CHECK(vector.device().device_type == kDLCUDA, ValueError) << "expected GPU memory";
}

__global__ void AxpyKernel(float a, const float* x, float* y, int64_t length) {
  int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < length) y[i] += a * x[i];
}

/// Computes y = a * x + y.
/// @param a The factor.
/// @param x The vector to scale.
/// @param y The vector to add to, which receives the result.
void Axpy(float a, TensorView x, TensorView y) {
  CheckVector(x);
  CheckVector(y);
  TVM_FFI_CHECK(x.size(0) == y.size(0), ValueError) << "x and y differ in length";
  const auto* in = static_cast<const float*>(x.data_ptr());
  auto* out = static_cast<float*>(y.data_ptr());
  if (x.size(0) == 0) return;
  // The stream that the caller chose for this device.
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, x.device().device_id));
  AxpyKernel<<<(x.size(0) + 255) / 256, 256, 0, stream>>>(a, in, out, x.size(0));
  cudaError_t status = cudaGetLastError();
  TVM_FFI_CHECK(status == cudaSuccess, RuntimeError) << cudaGetErrorString(status);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(axpy, Axpy);
