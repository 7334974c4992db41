#include "device_copy.h"

#include <algorithm>

#include "../call/scheduler.h"
#include "../tensor/copy.h"
#include "copy_kernels.h"
#include "driver.h"
#include "graph.h"
#include "ordering.h"
#include "retirement.h"

namespace ffi_gen::cuda {
namespace {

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

bool IsPageable(const TensorCell& tensor) {
  return IsHost(tensor.device) && tensor.device.type != kCudaHost;
}

bool AreOnDifferentGpus(const TensorCell& target, const TensorCell& source) {
  return !IsHost(target.device) && !IsHost(source.device) && target.device.id != source.device.id;
}

// A range of a contiguous tensor's bytes, as a vector. It points to `length`.
TensorCell BytesOfTensor(const TensorCell& tensor, int64_t first, int64_t& length) {
  constexpr DataType kUint8{1, 8, 1};
  return {FirstByte(tensor) + first, tensor.device, 1, kUint8, &length, nullptr, 0};
}

// Queues the steps of one copy in one stream, whose device must be current.
class CopyQueue {
 public:
  CopyQueue(int ordinal, void* stream) : ordinal_(ordinal), stream_(stream) {
    work_.AddStream(ordinal, stream);
  }

  void Copy(const Any& target, const Any& source) {
    auto access_both = [&] {
      work_.Access(source, /*writes=*/false);
      work_.Access(target, /*writes=*/true);
    };
    access_both();
    if (AreOnDifferentGpus(TensorOf(target), TensorOf(source)))
      FollowStreamOf(TensorOf(source).device);
    // The driver waits for the stream inside a copy with pageable memory, and meanwhile holds up
    // such copies on all other threads.
    if (CurrentJob() && (IsPageable(TensorOf(target)) || IsPageable(TensorOf(source)))) {
      Synchronize(ordinal_, stream_);
    }
    Enqueue(TensorOf(target), TensorOf(source));
    if (work_.NeedsSecondPass()) access_both();
  }

 private:
  // Within one device a copy follows all work in the current stream. The source's has its own.
  void FollowStreamOf(Device source) {
    std::shared_ptr<Fence> fence;
    {
      StreamUse use(source.id, CurrentStream(source));
      std::lock_guard lock(TrackingMutex());
      fence = use.stream().open_fence();
      if (fence->HoldBack(TrackedStream::Find(ordinal_, stream_))) return;
    }
    Check(fence->WaitOnHost());
  }

  Value Staging(const TensorCell& prototype, Device device) {
    Value staging = AllocateLike(prototype, device);
    work_.Access(*staging, /*writes=*/true);
    return staging;
  }

  void Enqueue(const TensorCell& target, const TensorCell& source) {
    // The driver spends about as long on a call as on this many short rows.
    constexpr int64_t kRowsPerCall = 256, kFewCalls = 8;
    const CopyPlan whole = PlanCopy(target, source);
    if (LastByteMask(target) != 0) return EnqueueEndingInsideByte(target, source);
    if (AreOnDifferentGpus(target, source)) {
      // The plain call cannot reach pool memory on another GPU.
      return Check(driver_.cuMemcpyPeerAsync(whole.target, PrimaryContext(target.device.id),
                                             whole.source, PrimaryContext(source.device.id),
                                             whole.run, stream_));
    }
    CopyPlan plan = whole;
    const Axis rows = TakeRows(plan);
    if (plan.RunCount() + whole.RunCount() / kRowsPerCall > kFewCalls) {
      if (IsPageable(target) || IsPageable(source)) {
        // A graph would not replay the host's part.
        if (!IsCapturing()) return EnqueueStaged(target, source);
      } else if (LaunchStridedCopy(whole, ordinal_, stream_)) {
        return;
      }
    }
    plan.ForEachRun([&](char* to, const char* from) {
      if (rows.extent == 1) return Check(driver_.cuMemcpyAsync(to, from, plan.run, stream_));
      const Copy2D copy{Copy2D::At(from, rows.source_step), Copy2D::At(to, rows.target_step),
                        static_cast<size_t>(plan.run), static_cast<size_t>(rows.extent)};
      Check(driver_.cuMemcpy2DAsync_v2(&copy, stream_));
    });
  }

  // No kernel can reach pageable memory, so a strided side is packed where it lies. A copy with
  // such memory blocks the host anyway.
  void EnqueueStaged(const TensorCell& target, const TensorCell& source) {
    const bool packs_on_host = !IsContiguous(IsPageable(source) ? source : target);
    const Value staging =
        Staging(source, packs_on_host ? Device{kCpu, 0} : Device{kCuda, ordinal_});
    const TensorCell& packed = TensorOf(*staging);
    if (packs_on_host && IsPageable(source)) {
      // It may be a typed array over pinned memory.
      AwaitOnHost(source, /*writes=*/false);
      CopyOnHost(packed, source);
    } else {
      Enqueue(packed, source);
    }
    if (packs_on_host && IsPageable(target)) {
      Synchronize(ordinal_, stream_);
      return CopyOnHost(target, packed);
    }
    Enqueue(target, packed);
    if (packs_on_host) Retire(std::make_shared<Value>(staging), Tick(), ordinal_, 0);
  }

  // The driver copies whole bytes, so the last one is merged apart.
  void EnqueueEndingInsideByte(const TensorCell& target, const TensorCell& source) {
    int64_t whole = ByteSize(target) - 1, one = 1;
    if (whole > 0) Enqueue(BytesOfTensor(target, 0, whole), BytesOfTensor(source, 0, whole));
    const TensorCell last = BytesOfTensor(source, whole, one);
    const bool merges_on_host = IsPageable(target);
    const Value staging = Staging(last, merges_on_host ? Device{kCpu, 0} : Device{kCuda, ordinal_});
    Enqueue(TensorOf(*staging), last);
    char *to = FirstByte(target) + whole, *from = FirstByte(TensorOf(*staging));
    if (!merges_on_host) return LaunchMergeBits(to, from, LastByteMask(target), ordinal_, stream_);
    Synchronize(ordinal_, stream_);
    MergeBits(*to, *from, LastByteMask(target));
  }

  const Driver& driver_ = RequireDriver();
  const int ordinal_;
  void* const stream_;
  StreamWork work_;
};

// Our own CUDA memory outlasts queued work by itself.
bool IsFromOurPool(const Any& tensor) {
  const TensorObject* own = TensorObject::Of(tensor);
  return own && own->storage.region;
}

}  // namespace

void CopyWithDevice(const Any& target_value, const Any& source_value, bool wait) {
  const TensorCell& target = TensorOf(target_value);
  const TensorCell& source = TensorOf(source_value);
  // Only contiguous memory crosses between GPUs, so a strided side is packed on its own GPU.
  if (AreOnDifferentGpus(target, source) && !(IsContiguous(target) && IsContiguous(source))) {
    const int ordinal = (IsContiguous(source) ? target : source).device.id;
    const Value packed = AllocateLike(source, {kCuda, ordinal});
    CopyWithDevice(*packed, source_value, false);
    return CopyWithDevice(target_value, *packed, wait);
  }
  const Device device = IsHost(target.device) ? source.device : target.device;
  DeviceScope scope(device.id);
  RelaxedCapture relaxed;
  void* stream = CurrentStream(device);
  std::shared_ptr<void> idle;
  if (wait && !stream && !NeedsDefaultStream(device.id)) {
    idle = TrackedStream::Lease(device.id, TrackedStream::kOrdered);
    stream = idle.get();
  }
  const uint64_t birth = Tick();
  CopyQueue(device.id, stream).Copy(target_value, source_value);
  const Any sides[] = {target_value, source_value};
  if (wait) {
    Synchronize(device.id, stream);
    Collect();
  } else if (IsCapturing()) {
    KeepForGraph(sides, 2);
  } else if (!IsFromOurPool(target_value) || !IsFromOurPool(source_value)) {
    Retire(std::make_shared<std::vector<Value>>(sides, sides + 2), birth, device.id, 0);
  }
}

}  // namespace ffi_gen::cuda
