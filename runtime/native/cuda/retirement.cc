#include "retirement.h"

#include <algorithm>
#include <deque>

#include "../library/exit.h"
#include "../tvm_ffi.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

struct Retired {
  std::shared_ptr<void> resource;
  size_t bytes;
  Fences fences;
};

// In the order of retirement. Guarded by the tracking lock.
std::deque<Retired>& retired = *new std::deque<Retired>;
size_t retired_bytes = 0;

// A lock of its own, since the driver's threads take it, and the tracking lock is held around
// driver calls.
std::mutex& dropped_mutex = *new std::mutex;
std::vector<std::shared_ptr<void>>& dropped = *new std::vector<std::shared_ptr<void>>;

Fences FencesSince(uint64_t birth, int ordinal) {
  // Always, since calls that we know nothing about launch on the default stream.
  TrackedStream& default_stream = TrackedStream::Find(ordinal, nullptr);
  Fences fences{default_stream.open_fence()};
  default_stream.CloseEpoch();
  for (TrackedStream* stream : TrackedStream::All()) {
    if (stream == &default_stream || !stream->WasUsedSince(birth)) continue;
    if (auto fence = stream->PendingFence()) fences.push_back(std::move(fence));
    // If it is being captured this fails, and HasPassed tries again.
    if (stream->HasOpenWork()) stream->CloseEpoch();
  }
  return fences;
}

// Takes the oldest resource if its work has run. If not, and `bytes` or more are retired, gives a
// fence to wait for.
std::pair<std::shared_ptr<void>, std::shared_ptr<Fence>> TakeOldest(size_t bytes) {
  std::lock_guard lock(TrackingMutex());
  if (retired.empty()) return {};
  for (const auto& fence : retired.front().fences) {
    if (!fence->HasPassed()) return {nullptr, retired_bytes >= bytes ? fence : nullptr};
  }
  std::shared_ptr<void> resource = std::move(retired.front().resource);
  retired_bytes -= retired.front().bytes;
  retired.pop_front();
  return {std::move(resource), nullptr};
}

void DropPending() {
  std::vector<std::shared_ptr<void>> resources;
  std::lock_guard lock(dropped_mutex);
  resources.swap(dropped);
}

}  // namespace

void Retire(std::shared_ptr<void> resource, uint64_t birth, int ordinal, size_t bytes) noexcept {
  if (IsExiting()) {
    // The driver, and the library that owns the resource, may be gone.
    new std::shared_ptr<void>(std::move(resource));
    return;
  }
  {
    std::lock_guard lock(TrackingMutex());
    retired.push_back({std::move(resource), bytes, FencesSince(birth, ordinal)});
    retired_bytes += bytes;
  }
  Collect();
}

bool Recycle(Region& region, uint64_t birth, TrackedStream& stream) {
  std::lock_guard lock(TrackingMutex());
  for (const TrackedStream* other : TrackedStream::All()) {
    if (other != &stream && other->WasUsedSince(birth) && !other->IsKnownIdle()) return false;
  }
  region.Reset(stream.PendingFence());
  return true;
}

void Collect(size_t bytes) {
  // Dropping a resource can retire another; the loop below will reach that one too.
  static thread_local bool is_collecting = false;
  if (std::exchange(is_collecting, true)) return;
  // Another library's deleter may free memory.
  RelaxedCapture relaxed;
  DropPending();
  for (;;) {
    const auto [resource, awaited] = TakeOldest(bytes);
    if (resource) continue;
    if (!awaited) break;
    const int status = awaited->WaitOnHost();
    if (status != kSuccess && !IsFatal(status)) break;
  }
  is_collecting = false;
}

void DropLater(std::shared_ptr<void> resource) {
  std::lock_guard lock(dropped_mutex);
  dropped.push_back(std::move(resource));
}

}  // namespace ffi_gen::cuda
