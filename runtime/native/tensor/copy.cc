// Copies between tensors of one shape and dtype, whatever their strides and devices.
#include <algorithm>
#include <cstring>

#include "../builtins.h"
#include "../cuda/driver.h"
#include "../cuda/graph.h"
#include "../cuda/stream_use.h"
#include "../cuda/strided_copy.h"
#include "../names.h"
#include "copy_plan.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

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

// Takes out the longest axis that the driver can walk by itself.
Axis TakeRows(CopyPlan& plan) {
  auto usable_extent = [&](const Axis& axis) {
    auto [least, most] = std::minmax(axis.target_step, axis.source_step);
    return least >= plan.run && most <= INT32_MAX ? axis.extent : 0;
  };
  auto best = std::max_element(
      plan.axes.begin(), plan.axes.end(),
      [&](const Axis& a, const Axis& b) { return usable_extent(a) < usable_extent(b); });
  if (best == plan.axes.end() || usable_extent(*best) == 0) return {1, 0, 0};
  Axis rows = *best;
  plan.axes.erase(best);
  return rows;
}

void CopyOnHost(const TensorCell& target, const TensorCell& source) {
  const CopyPlan plan = PlanCopy(target, source);
  const int last_bits = ElementCount(target) * ElementBits(target.dtype) % 8;
  if (last_bits == 0) {
    return plan.ForEachRun([&](char* to, const char* from) { std::memmove(to, from, plan.run); });
  }
  // Sub-byte elements fill a byte from its low bits, and the rest may be a neighbour's.
  const int64_t last = plan.run - 1;
  const int own = (1 << last_bits) - 1;
  std::memmove(plan.target, plan.source, last);
  plan.target[last] = (plan.target[last] & ~own) | (plan.source[last] & own);
}

void EnqueueRows(const CopyPlan& plan, Axis rows, void* stream) {
  const cuda::Driver& driver = cuda::RequireDriver();
  plan.ForEachRun([&](char* target, const char* source) {
    if (rows.extent == 1)
      return cuda::Check(driver.cuMemcpyAsync(target, source, plan.run, stream));
    cuda::Copy2D copy{cuda::Copy2D::At(source, rows.source_step),
                      cuda::Copy2D::At(target, rows.target_step), static_cast<size_t>(plan.run),
                      static_cast<size_t>(rows.extent)};
    cuda::Check(driver.cuMemcpy2DAsync_v2(&copy, stream));
  });
}

void EnqueueCopy(const TensorCell& target, const TensorCell& source, Device device, void* stream);

// No kernel can reach pageable memory, so a strided side is packed where it lies. A copy with
// such memory is never asynchronous on the host's side anyway.
void EnqueueStaged(const TensorCell& target, const TensorCell& source, Device device,
                   void* stream) {
  TensorCell prototype = source.device.type == kCpu ? source : target;
  if (IsContiguous(prototype)) prototype.device = {kCuda, device.id};
  const Value staging = AllocateTensor(prototype);
  const TensorCell& packed = TensorOf(*staging);
  if (IsHost(packed.device) && IsHost(source.device)) {
    CopyOnHost(packed, source);
  } else {
    EnqueueCopy(packed, source, device, stream);
  }
  if (IsHost(packed.device) && IsHost(target.device)) {
    cuda::Synchronize(stream);
    CopyOnHost(target, packed);
  } else {
    EnqueueCopy(target, packed, device, stream);
    if (IsHost(packed.device))
      cuda::Retire(std::make_shared<Value>(staging), cuda::Now(), device.id, 0);
  }
}

void EnqueueCopy(const TensorCell& target, const TensorCell& source, Device device, void* stream) {
  // The driver spends about as long on a call as on this many short rows.
  constexpr int64_t kRowsPerCall = 256, kFewCalls = 8;
  const CopyPlan whole = PlanCopy(target, source);
  CopyPlan plan = whole;
  const Axis rows = TakeRows(plan);
  if (plan.RunCount() + whole.RunCount() / kRowsPerCall > kFewCalls) {
    if (target.device.type == kCpu || source.device.type == kCpu) {
      // A graph would not replay the host's part.
      if (!cuda::IsCapturing()) return EnqueueStaged(target, source, device, stream);
    } else if (IsHost(source.device) || source.device.id == device.id) {
      if (cuda::LaunchStridedCopy(whole, device.id, stream)) return;
    }
  }
  EnqueueRows(plan, rows, stream);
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
    TensorCell prototype = source;
    prototype.device = IsHost(source.device) ? Device{kCpu, 0} : Device{kCuda, source.device.id};
    const Value staging = AllocateTensor(prototype);
    CopyTensor(*staging, source_value, false);
    return CopyTensor(target_value, *staging, wait);
  }
  if (IsHost(target.device) && IsHost(source.device)) return CopyOnHost(target, source);
  const Device device = IsHost(target.device) ? source.device : target.device;
  cuda::DeviceScope scope(device.id);
  void* stream = tvm.EnvGetStream(device.type, device.id);
  if (!IsHost(source.device) && source.device.id != device.id) {
    cuda::Check(cuda::RequireDriver().cuStreamWaitEvent(
        stream,
        cuda::Fence(source.device.id)
            .Record(tvm.EnvGetStream(source.device.type, source.device.id)),
        0));
  }
  EnqueueCopy(target, source, device, stream);
  if (wait) return cuda::Synchronize(stream);
  cuda::Retire(std::make_shared<std::pair<Value, Value>>(target_value, source_value), cuda::Now(),
               device.id, 0);
}

Value Copy(const Any* args) {
  const TensorCell& target = TensorOf(args[0]);
  const TensorCell& source = TensorOf(args[1]);
  if (std::memcmp(&target.dtype, &source.dtype, sizeof(DataType)) != 0 ||
      !std::equal(target.shape, target.shape + target.ndim, source.shape,
                  source.shape + source.ndim)) {
    throw Failure{kTypeError, "Cannot copy " + NameOf(source) + " into " + NameOf(target)};
  }
  if (IsReadOnly(args[0])) throw Failure{kTypeError, "Cannot copy into a read-only tensor."};
  // A queued copy keeps both sides, and a borrowed view is no object.
  auto as_object = [](const Any& tensor) {
    return tensor.tag == kTensor ? Value(tensor) : BorrowTensor(TensorOf(tensor));
  };
  CopyTensor(*as_object(args[0]), *as_object(args[1]), args[2].integer);
  return {};
}

}  // namespace

void AddCopyBuiltins(Builtins& builtins) {
  builtins.insert(
      {"copy", {Copy, "Tensor.copyFrom(target: tensor, source: tensor, wait: bool): void"}});
}

}  // namespace ffi_gen
