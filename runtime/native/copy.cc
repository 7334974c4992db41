// Copies between tensors of one shape and dtype, whatever their strides and devices.
#include <algorithm>
#include <cstring>

#include "builtins.h"
#include "cuda/driver.h"
#include "cuda/stream_use.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

// Steps are in bytes.
struct Axis {
  int64_t extent;
  int64_t target_step;
  int64_t source_step;
};

// A copy as runs of adjacent bytes, repeated along axes.
struct CopyPlan {
  char* target;
  const char* source;
  int64_t run;
  std::vector<Axis> axes;

  template <typename Visit>
  void ForEachRun(Visit visit) const {
    std::vector<int64_t> index(axes.size());
    int64_t target_offset = 0, source_offset = 0;
    for (;;) {
      visit(target + target_offset, source + source_offset);
      size_t axis = axes.size();
      while (axis > 0 && index[axis - 1] + 1 == axes[axis - 1].extent) {
        --axis;
        target_offset -= index[axis] * axes[axis].target_step;
        source_offset -= index[axis] * axes[axis].source_step;
        index[axis] = 0;
      }
      if (axis-- == 0) return;
      ++index[axis];
      target_offset += axes[axis].target_step;
      source_offset += axes[axis].source_step;
    }
  }
};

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

void EnqueueCopy(CopyPlan plan, void* stream) {
  const cuda::Driver& driver = cuda::RequireDriver();
  const Axis rows = TakeRows(plan);
  plan.ForEachRun([&](char* target, const char* source) {
    if (rows.extent == 1)
      return cuda::Check(driver.cuMemcpyAsync(target, source, plan.run, stream));
    cuda::Copy2D copy{cuda::Copy2D::At(source, rows.source_step),
                      cuda::Copy2D::At(target, rows.target_step), static_cast<size_t>(plan.run),
                      static_cast<size_t>(rows.extent)};
    cuda::Check(driver.cuMemcpy2DAsync_v2(&copy, stream));
  });
}

void CopyTensor(const Any& target_value, const Any& source_value, bool wait) {
  const TensorCell& target = TensorOf(target_value);
  const TensorCell& source = TensorOf(source_value);
  if (ByteSize(source) == 0) return;
  CopyPlan plan = PlanCopy(target, source);
  if (IsHost(target.device) && IsHost(source.device)) {
    return plan.ForEachRun([&](char* to, const char* from) { std::memmove(to, from, plan.run); });
  }
  for (Device device : {target.device, source.device}) {
    if (!IsHost(device) && !cuda::IsCudaMemory(device)) {
      throw Failure{"ValueError",
                    "ffi-gen copies host and CUDA memory only, not that of DLPack device type " +
                        std::to_string(device.type) + "."};
    }
  }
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
  EnqueueCopy(std::move(plan), stream);
  if (wait) return cuda::Synchronize(stream);
  cuda::Retire(std::make_shared<std::pair<Value, Value>>(target_value, source_value), cuda::Now(),
               device.id, 0);
}

Value Copy(const Any* args) {
  // Borrowed views may lack strides.
  auto with_strides = [](const Any& tensor) {
    return tensor.tag == kTensor ? Value(tensor) : BorrowTensor(TensorOf(tensor));
  };
  CopyTensor(*with_strides(args[0]), *with_strides(args[1]), args[2].integer);
  return {};
}

}  // namespace

void AddCopyBuiltins(Builtins& builtins) { builtins.insert({"copy", Copy}); }

}  // namespace ffi_gen
