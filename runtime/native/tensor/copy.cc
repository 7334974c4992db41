#include "copy.h"

#include <algorithm>
#include <cstring>

#include "../builtins.h"
#include "../cuda/device_copy.h"
#include "../cuda/driver.h"
#include "../cuda/ordering.h"
#include "../names.h"

namespace ffi_gen {

CopyPlan PlanCopy(const TensorCell& target, const TensorCell& source) {
  CopyPlan plan{FirstByte(target), FirstByte(source), ByteSize(source), {}};
  if (IsContiguous(target) && IsContiguous(source)) return plan;
  if (ElementBits(source.dtype) % 8 != 0) {
    throw Failure{"ValueError", "A tensor of a sub-byte dtype can be copied only when contiguous."};
  }
  const int64_t element = ElementBits(source.dtype) / 8;
  plan.run = element;
  for (int i = source.ndim; i-- > 0;) {
    if (source.shape[i] == 1) continue;
    Axis axis{source.shape[i], target.strides[i] * element, source.strides[i] * element};
    if (plan.axes.empty() && axis.target_step == plan.run && axis.source_step == plan.run) {
      plan.run *= axis.extent;
    } else {
      plan.axes.insert(plan.axes.begin(), axis);
    }
  }
  return plan;
}

void CopyOnHost(const TensorCell& target, const TensorCell& source) {
  const CopyPlan plan = PlanCopy(target, source);
  const uint8_t mask = LastByteMask(target);
  if (mask == 0) {
    return plan.ForEachRun([&](char* to, const char* from) { std::memmove(to, from, plan.run); });
  }
  const int64_t last = plan.run - 1;
  std::memmove(plan.target, plan.source, last);
  MergeBits(plan.target[last], plan.source[last], mask);
}

void CopyTensor(const Any& target_value, const Any& source_value, bool wait) {
  const TensorCell& target = TensorOf(target_value);
  const TensorCell& source = TensorOf(source_value);
  if (ByteSize(source) == 0) return;
  for (Device device : {target.device, source.device}) {
    if (!IsHost(device) && !cuda::IsCudaMemory(device)) {
      throw Failure{"ValueError", "ffi-gen copies host and CUDA memory only, not that of " +
                                      NameOf(device) + "."};
    }
  }
  if (PlanCopy(target, source).Overlaps()) {
    const bool on_host = IsHost(source.device);
    const Value staging =
        AllocateLike(source, on_host ? Device{kCpu, 0} : Device{kCuda, source.device.id});
    CopyTensor(*staging, source_value, false);
    return CopyTensor(target_value, *staging, wait);
  }
  if (!IsHost(target.device) || !IsHost(source.device)) {
    return cuda::CopyWithDevice(target_value, source_value, wait);
  }
  cuda::AwaitOnHost(source, /*writes=*/false);
  cuda::AwaitOnHost(target, /*writes=*/true);
  CopyOnHost(target, source);
}

namespace {

Value Copy(const Any* args) {
  const TensorCell& target = TensorOf(args[0]);
  const TensorCell& source = TensorOf(args[1]);
  if (std::memcmp(&target.dtype, &source.dtype, sizeof(DataType)) != 0 ||
      !std::equal(target.shape, target.shape + target.ndim, source.shape,
                  source.shape + source.ndim)) {
    throw Failure{kTypeError, "Cannot copy " + NameOf(source) + " into " + NameOf(target)};
  }
  if (IsReadOnly(args[0])) throw Failure{kTypeError, "Cannot copy into a read-only tensor."};
  CopyTensor(args[0], args[1], args[2].integer);
  return {};
}

}  // namespace

void AddCopyBuiltins(Builtins& builtins) {
  builtins.insert(
      {"copy", {Copy, "Tensor.copyFrom(target: tensor, source: tensor, wait: bool): void"}});
}

}  // namespace ffi_gen
