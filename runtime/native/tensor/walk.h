// Finding the tensors in a call's values.
#pragma once

#include <functional>

#include "../tvm_ffi.h"

namespace ffi_gen {

enum class Walk {
  kIntoContainers,
  // Also into reflected fields.
  kIntoObjects,
};

// Depth first, until `visit` returns false. Containers can be cyclic or deep.
void WalkNested(const Any& value, Walk walk, const std::function<bool(const Any&)>& visit);

template <typename Visit>
void ForEachTensor(const Any* values, int32_t count, Walk walk, Visit visit) {
  for (const Any* value = values; value != values + count; ++value) {
    if (value->tag == kTensor || value->tag == kTensorPointer) {
      visit(*value);
    } else if (value->tag > kTensor) {
      WalkNested(*value, walk, [&visit](const Any& tensor) { return visit(tensor), true; });
    }
  }
}

// The packed device of the first tensor that is not in host memory, or 0.
int32_t FirstDevice(const Any* values, int32_t count);

}  // namespace ffi_gen
