#include "axpy.h"

#include <tvm/ffi/function.h>

#include "../common/checks.h"
#include "../common/run.h"

namespace samples {

static void RunOnCpu(const AxpyWork& work) {
  for (int64_t i = 0; i < work.length; ++i) work.y[i] += work.a * work.x[i];
}

/**
 * Computes `y = a * x + y`, on the device that holds the vectors.
 * @param a The factor.
 * @param x The vector to scale.
 * @param y The vector to add to, which receives the result.
 */
void Axpy(float a, TensorView x, TensorView y) {
  CheckDense<1>(x, "x");
  CheckFloat32(x, "x");
  CheckDense<1>(y, "y");
  CheckFloat32(y, "y");
  CheckShape(y, {x.size(0)}, "y");
  CheckSameDevice(y, x, "y");
  Run(x.device(), AxpyWork{a, static_cast<const float*>(x.data_ptr()),
                           static_cast<float*>(y.data_ptr()), x.size(0)});
}

}  // namespace samples

TVM_FFI_DLL_EXPORT_TYPED_FUNC(axpy, samples::Axpy);
