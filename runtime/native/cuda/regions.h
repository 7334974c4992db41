// Ranges of CUDA and pinned memory, and the queued work that touches each.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "../abi.h"
#include "streams.h"

namespace ffi_gen::cuda {

// One of our allocations, or a range of somebody else's memory that a call has touched.
class Region {
 public:
  // Whether an access in this epoch is ordered and noted already. Needs no lock.
  bool IsCurrent(uint64_t epoch, bool writes) const {
    return write_epoch_.load(std::memory_order_relaxed) == epoch ||
           (!writes && read_epoch_.load(std::memory_order_relaxed) == epoch);
  }

  // The stream on which the memory's previous owner may still be using it. Needs no lock.
  const TrackedStream* recycled_on() const { return recycled_on_; }

  // The rest need the lock.

  // Adds what an access must wait for: earlier writes, and for a write, earlier reads too.
  void FindConflicts(bool writes, const TrackedStream* stream, Fences& conflicts) const;
  // Notes an access that has been ordered after its conflicts.
  void Note(const std::vector<TrackedStream*>& streams, bool writes);

  // Starts afresh for a new owner. `previous` ends the old owner's work, and is null if it has run.
  void Reset(std::shared_ptr<Fence> previous);
  const std::shared_ptr<Fence>& previous_owner() const { return previous_owner_; }

  // An asynchronous copy reaches its stream later, on another thread. Later accesses wait for that.
  void AnnounceCopy();
  void FinishCopy();
  void AwaitAnnouncedCopies(std::unique_lock<std::mutex>& lock) const;

  bool HasPassed();

  // The asynchronous calls that have been submitted and have not run: see PendingCall.
  int pending_writers = 0;
  std::vector<const void*> pending_readers;

 private:
  std::atomic<uint64_t> write_epoch_{0}, read_epoch_{0};
  std::atomic<const TrackedStream*> recycled_on_{nullptr};
  Fences writes_;
  // At most one for each stream.
  Fences reads_;
  std::shared_ptr<Fence> previous_owner_;
  int announced_copies_ = 0;
};

// The lowest and highest addresses of all pinned memory that we have allocated.
inline std::atomic<uintptr_t> pinned_begin{UINTPTR_MAX}, pinned_end{0};

// A quick test. A typed array over pinned memory arrives as a CPU tensor.
inline bool MayHaveRegions(const TensorCell& tensor) {
  const auto address = reinterpret_cast<uintptr_t>(tensor.data);
  if (tensor.device.type == kCpu) return address >= pinned_begin && address < pinned_end;
  return tensor.device.type == kCuda || tensor.device.type == kCudaHost ||
         tensor.device.type == kCudaManaged;
}

// The functions below take the lock.

std::shared_ptr<Region> AddRegion(void* data, size_t bytes, bool is_pinned);
void RemoveRegion(void* data);

// The regions that a tensor overlaps. CUDA memory that we did not allocate gets regions here.
std::vector<std::shared_ptr<Region>> RegionsOf(const TensorCell& tensor);

}  // namespace ffi_gen::cuda
