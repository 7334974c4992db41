// Argument checks. ffi-gen follows calls to these, so each one also narrows the SDK's types.
#pragma once

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/dtype.h>

#include <algorithm>

namespace samples {

using tvm::ffi::TensorView;

constexpr DLDataType kFloat32{kDLFloat, 32, 1};
constexpr DLDataType kFloat16{kDLFloat, 16, 1};
constexpr DLDataType kBFloat16{kDLBfloat, 16, 1};
constexpr DLDataType kInt32{kDLInt, 32, 1};

template <int kRank>
void CheckDense(TensorView tensor, const char* name) {
  TVM_FFI_CHECK(tensor.ndim() == kRank, ValueError) << name << " must have rank " << kRank;
  TVM_FFI_CHECK(tensor.IsContiguous(), ValueError) << name << " must be contiguous";
  TVM_FFI_CHECK(tensor.device().device_type == kDLCPU || tensor.device().device_type == kDLCUDA,
                ValueError)
      << name << " must be on the CPU or on a CUDA device";
}

inline void CheckFloat32(TensorView tensor, const char* name) {
  TVM_FFI_CHECK(tensor.dtype() == kFloat32, TypeError) << name << " must be float32";
}

inline void CheckInt32(TensorView tensor, const char* name) {
  TVM_FFI_CHECK(tensor.dtype() == kInt32, TypeError) << name << " must be int32";
}

inline void CheckFloating(TensorView tensor, const char* name) {
  TVM_FFI_CHECK(
      tensor.dtype() == kFloat32 || tensor.dtype() == kFloat16 || tensor.dtype() == kBFloat16,
      TypeError)
      << name << " must be float32, float16 or bfloat16";
}

inline void CheckSameDType(TensorView tensor, TensorView first, const char* name) {
  TVM_FFI_CHECK(tensor.dtype() == first.dtype(), TypeError)
      << name << " must be " << first.dtype() << ", like the first tensor";
}

inline void CheckSameDevice(TensorView tensor, TensorView first, const char* name) {
  TVM_FFI_CHECK(tensor.device().device_type == first.device().device_type &&
                    tensor.device().device_id == first.device().device_id,
                ValueError)
      << name << " must be on the device of the first tensor";
}

inline void CheckShape(TensorView tensor, std::initializer_list<int64_t> shape, const char* name) {
  TVM_FFI_CHECK(
      std::equal(shape.begin(), shape.end(), tensor.shape().begin(), tensor.shape().end()),
      ValueError)
      << name << " has a shape that does not fit the other arguments";
}

}  // namespace samples
