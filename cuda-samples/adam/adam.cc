#include "adam.h"

#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/reflection/registry.h>

#include "../common/checks.h"
#include "../common/run.h"

namespace samples {

using tvm::ffi::Tensor;
using tvm::ffi::Tuple;

static void RunOnCpu(const AdamWork& work) {
  for (int64_t i = 0; i < work.length; ++i) work.Update(i);
}

static float* ValuesOf(const Tensor& vector, const Tensor& weights, const char* name) {
  CheckDense<1>(vector, name);
  CheckFloat32(vector, name);
  CheckShape(vector, {weights.size(0)}, name);
  CheckSameDevice(vector, weights, name);
  return static_cast<float*>(vector.data_ptr());
}

/**
 * Makes one step of the Adam optimizer in place, fused into a single pass over memory.
 * @param state `[[weights, gradients], [means, squares]]`: float32 vectors of one length. The
 *     last two are running averages, which start as zeros.
 * @param learning_rate About how far a weight moves in one step.
 * @param step The number of this step, from 1.
 */
void AdamStep(Tuple<Tuple<Tensor, Tensor>, Tuple<Tensor, Tensor>> state, double learning_rate,
              int32_t step) {
  TVM_FFI_CHECK(step >= 1, ValueError) << "steps count from 1";
  const Tensor weights = state.get<0>().get<0>();
  Run(weights.device(),
      AdamWork{ValuesOf(weights, weights, "weights"),
               ValuesOf(state.get<0>().get<1>(), weights, "gradients"),
               ValuesOf(state.get<1>().get<0>(), weights, "means"),
               ValuesOf(state.get<1>().get<1>(), weights, "squares"), weights.size(0),
               static_cast<float>(learning_rate / (1 - std::pow(AdamWork::kMeanDecay, step))),
               static_cast<float>(1 / (1 - std::pow(AdamWork::kSquareDecay, step)))});
}

TVM_FFI_STATIC_INIT_BLOCK() { tvm::ffi::reflection::GlobalDef().def("adam.step", AdamStep); }

}  // namespace samples
