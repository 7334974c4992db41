#include "pending_call.h"

#include <algorithm>

#include "../tensor/tensor.h"
#include "../tensor/walk.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

// The library functions that a copy could be queued behind.
std::atomic<int> pending_library_calls{0};

void ResolveStream(StreamCell& cell) {
  if (cell.role == kInheritedStream) {
    cell = {cell.packed_device, kCurrentStream, CurrentStream(cell.device())};
  }
  if (cell.stream == kPerThreadStream && IsPresent(cell.device())) {
    // Leaves an event in this thread's stream, which the other thread's will wait for.
    StreamUse use(cell.device().id, cell.stream);
  }
}

bool IsUnordered(const StreamCell& cell) {
  if (!IsPresent(cell.device())) return false;
  const TrackedStream* stream = TrackedStream::FindLasting(cell.device().id, cell.stream);
  return stream && stream->kind() == TrackedStream::kUnordered;
}

}  // namespace

PendingCall::PendingCall(const Any* args, int32_t count, std::vector<StreamCell>& cells,
                         bool is_passive) {
  for (StreamCell& cell : cells) ResolveStream(cell);
  if (IsDriverOpen() && (cells.empty() || !IsUnordered(cells[0]))) {
    ForEachTensor(args, count, Walk::kIntoObjects, [&](const Any& tensor) {
      for (const auto& region : RegionsOf(TensorOf(tensor)))
        regions_[region] |= !IsReadOnly(tensor);
    });
  }
  is_counted_ = !is_passive && (!cells.empty() || !regions_.empty());
  if (is_counted_) ++pending_library_calls;
  if (regions_.empty()) return;
  // Blocking calls wait for an announced copy. Behind a library's function, which may need the
  // JavaScript thread for a callback, that could deadlock.
  is_announced_ = is_passive && pending_library_calls == 0;
  std::lock_guard lock(TrackingMutex());
  for (const auto& [region, writes] : regions_) Claim(*region, writes);
}

// Writers share the region as their key. Each reader is a key of its own, so that readers overlap.
void PendingCall::Claim(Region& region, bool writes) {
  if (is_announced_) region.AnnounceCopy();
  if (writes || region.pending_writers > 0) keys_.insert(&region);
  if (writes) {
    keys_.insert(region.pending_readers.begin(), region.pending_readers.end());
    ++region.pending_writers;
  } else {
    keys_.insert(this);
    region.pending_readers.push_back(this);
  }
}

PendingCall::~PendingCall() {
  if (is_counted_) --pending_library_calls;
  if (regions_.empty()) return;
  std::lock_guard lock(TrackingMutex());
  for (const auto& [region, writes] : regions_) {
    if (is_announced_) region->FinishCopy();
    auto& readers = region->pending_readers;
    if (writes) {
      --region->pending_writers;
    } else {
      readers.erase(std::find(readers.begin(), readers.end(), this));
    }
  }
}

}  // namespace ffi_gen::cuda
