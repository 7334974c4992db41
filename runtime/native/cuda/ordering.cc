#include "ordering.h"

#include <algorithm>

#include "driver.h"

namespace ffi_gen::cuda {
namespace {

bool IsUnordered(const TrackedStream* stream) {
  return stream->kind() == TrackedStream::kUnordered;
}

// Gives the fences that the host must wait for in the streams' place.
Fences Order(Region& region, std::vector<TrackedStream*> streams, bool writes) {
  Fences for_host;
  std::unique_lock lock(TrackingMutex());
  region.AwaitAnnouncedCopies(lock);
  for (TrackedStream* stream : streams) {
    Fences conflicts;
    if (!IsUnordered(stream)) {
      region.FindConflicts(writes, stream, conflicts);
    } else if (region.previous_owner()) {
      // The user orders this stream, but cannot know who had the memory before.
      conflicts.push_back(region.previous_owner());
    }
    for (const auto& fence : conflicts) {
      if (!fence->HoldBack(*stream)) for_host.push_back(fence);
    }
  }
  streams.erase(std::remove_if(streams.begin(), streams.end(), IsUnordered), streams.end());
  if (!streams.empty()) region.Note(streams, writes);
  return for_host;
}

void WaitForAll(const Fences& fences) {
  for (const auto& fence : fences) Check(fence->WaitOnHost());
}

}  // namespace

[[gnu::noinline]] void StreamWork::AddStreamSlowly(int ordinal, void* handle) {
  if (first_) {
    others_.emplace_front(ordinal, handle, on_main_);
    sole_epoch_ = kNoSoleEpoch;
    return;
  }
  is_captured_ = IsCapturedOn(ordinal, handle);
  first_.emplace(ordinal, handle, on_main_);
  if (!is_captured_) sole_epoch_ = first_->stream().epoch();
}

bool StreamWork::IsOrdered() const {
  return !is_captured_ && !(first_ && IsUnordered(&first_->stream()));
}

std::vector<TrackedStream*> StreamWork::StreamsFor(Device device) {
  std::vector<TrackedStream*> streams;
  if (first_) streams.push_back(&first_->stream());
  for (const StreamUse& use : others_) {
    if (IsHost(device) || use.stream().ordinal() == device.id) streams.push_back(&use.stream());
  }
  auto can_reach = [&](const TrackedStream* stream) {
    return IsHost(device) || stream->ordinal() == device.id;
  };
  if (std::any_of(streams.begin(), streams.end(), can_reach)) return streams;
  AddStream(device.id, tvm.EnvGetStream(kCuda, device.id));
  return StreamsFor(device);
}

[[gnu::noinline]] void StreamWork::AccessSlowly(const Any& tensor, bool writes) {
  const TensorCell& cell = TensorOf(tensor);
  if (!MayHaveRegions(cell)) return;
  if (is_captured_) return NoteAccessInGraph(tensor, writes);
  const TensorObject* own = TensorObject::Of(tensor);
  if (Region* region = own ? own->storage.region : nullptr) {
    if (sole_epoch_ != kNoSoleEpoch && !IsOrdered()) {
      const TrackedStream* previous = region->recycled_on();
      if (!previous || previous == &first_->stream()) return;
    }
    touches_pinned_ |= IsHost(cell.device);
    return WaitForAll(Order(*region, StreamsFor(cell.device), writes));
  }
  for (const auto& region : RegionsOf(cell)) {
    touches_pinned_ |= IsHost(cell.device);
    WaitForAll(Order(*region, StreamsFor(cell.device), writes));
  }
}

// The host is likely to wait for pinned memory, and should not also wait for what is queued later.
[[gnu::noinline]] void StreamWork::CloseEpoch() noexcept {
  if (!IsOrdered() || !first_) return;
  TrackedStream& stream = first_->stream();
  first_.reset();
  std::lock_guard lock(TrackingMutex());
  stream.CloseEpoch();
}

void AwaitOnHost(const TensorCell& tensor, bool writes) {
  if (!IsInUse()) return;
  for (const auto& region : RegionsOf(tensor)) {
    Fences conflicts;
    {
      std::unique_lock lock(TrackingMutex());
      region->AwaitAnnouncedCopies(lock);
      region->FindConflicts(writes, nullptr, conflicts);
    }
    WaitForAll(conflicts);
  }
}

}  // namespace ffi_gen::cuda
