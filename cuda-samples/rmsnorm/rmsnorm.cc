#include "rmsnorm.h"

#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>

#include "../common/checks.h"
#include "../common/floats.h"
#include "../common/run.h"

namespace samples {

using tvm::ffi::Optional;
using tvm::ffi::Tensor;

template <typename T>
static void NormalizeRow(const RmsNormWork& work, int64_t row) {
  const T* input = static_cast<const T*>(work.input) + row * work.width;
  const T* weight = static_cast<const T*>(work.weight);
  T* output = static_cast<T*>(work.output) + row * work.width;
  double squares = 0;
  for (int64_t i = 0; i < work.width; ++i) squares += float(input[i]) * float(input[i]);
  const float scale = 1 / std::sqrt(squares / work.width + work.epsilon);
  for (int64_t i = 0; i < work.width; ++i)
    output[i] = T(float(input[i]) * scale * float(weight[i]));
}

static void RunOnCpu(const RmsNormWork& work) {
  WithElementType(work.dtype, [&](auto element) {
    for (int64_t row = 0; row < work.rows; ++row) NormalizeRow<decltype(element)>(work, row);
  });
}

/**
 * Divides each row by its root mean square, and multiplies it by a weight for each column.
 * @param input The rows, as `[rows, width]`.
 * @param weight `[width]`, of the input's dtype.
 * @param output Receives the result. It may be the input itself.
 * @param epsilon Added to the mean square; 1e-6 by default.
 */
void RmsNormInto(TensorView input, TensorView weight, TensorView output, Optional<double> epsilon) {
  CheckDense<2>(input, "input");
  CheckFloating(input, "input");
  CheckDense<1>(weight, "weight");
  CheckSameDType(weight, input, "weight");
  CheckShape(weight, {input.size(1)}, "weight");
  CheckSameDevice(weight, input, "weight");
  CheckDense<2>(output, "output");
  CheckSameDType(output, input, "output");
  CheckShape(output, {input.size(0), input.size(1)}, "output");
  CheckSameDevice(output, input, "output");
  if (input.numel() == 0) return;
  Run(input.device(),
      RmsNormWork{input.dtype(), input.data_ptr(), weight.data_ptr(), output.data_ptr(),
                  input.size(0), input.size(1), static_cast<float>(epsilon.value_or(1e-6))});
}

/**
 * Does what `rmsnorm_into` does, into a tensor that it takes from the caller's allocator.
 * @param input The rows, as `[rows, width]`.
 * @param weight `[width]`, of the input's dtype.
 * @param epsilon Added to the mean square; 1e-6 by default.
 * @return The normalized rows, on the input's device.
 */
Tensor RmsNorm(TensorView input, TensorView weight, Optional<double> epsilon) {
  Tensor output =
      Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, input.shape(), input.dtype(), input.device());
  RmsNormInto(input, weight, output, epsilon);
  return output;
}

}  // namespace samples

TVM_FFI_DLL_EXPORT_TYPED_FUNC(rmsnorm, samples::RmsNorm);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(rmsnorm_into, samples::RmsNormInto);
