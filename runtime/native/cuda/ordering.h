// Program order: work that touches the same memory waits for earlier work, whatever its stream.
#pragma once

#include <forward_list>
#include <optional>
#include <vector>

#include "../tensor/tensor.h"
#include "graph.h"
#include "regions.h"
#include "streams.h"

namespace ffi_gen::cuda {

// One call, copy or replay: the streams that it queues work on, and the memory that it touches.
class StreamWork {
 public:
  explicit StreamWork(bool on_main = false) : on_main_(on_main) {}
  StreamWork(const StreamWork&) = delete;
  ~StreamWork() {
    if (touches_pinned_) CloseEpoch();
  }

  // The first stream may touch any tensor, and the others those on their own device.
  void AddStream(int ordinal, void* handle) {
    if (first_ || IsCapturing()) return AddStreamSlowly(ordinal, handle);
    sole_epoch_ = first_.emplace(ordinal, handle, on_main_).stream().epoch();
  }

  // Whether Access would have nothing to do: the usual case, of a tensor that stays on its stream.
  bool HasAccess(const Any& tensor, bool writes) const {
    const TensorObject* own = TensorObject::Of(tensor);
    const Region* region = own ? own->storage.region : nullptr;
    return region && region->IsCurrent(sole_epoch_, writes);
  }

  // Makes the streams wait for conflicting work, and notes the access for later work. A device that
  // has no stream yet gets its current one.
  void Access(const Any& tensor, bool writes) {
    if (!HasAccess(tensor, writes)) AccessSlowly(tensor, writes);
  }

  // Whether the work is queued as usual: not recorded into a graph, nor on an unordered stream.
  bool IsOrdered() const;

  // Call it once the work is queued. True if a callback or another thread may have ended an epoch
  // meanwhile: the work came after that epoch's event, so the accesses must be made again.
  bool NeedsSecondPass() {
    if (!first_ || first_->stream().epoch() == sole_epoch_) return false;
    sole_epoch_ = kNoSoleEpoch;
    return !is_captured_;
  }

 private:
  static constexpr uint64_t kNoSoleEpoch = UINT64_MAX;

  void AddStreamSlowly(int ordinal, void* handle);
  void AccessSlowly(const Any& tensor, bool writes);
  std::vector<TrackedStream*> StreamsFor(Device device);
  void CloseEpoch() noexcept;

  const bool on_main_;
  bool is_captured_ = false;
  bool touches_pinned_ = false;
  uint64_t sole_epoch_ = kNoSoleEpoch;
  // Most work has one stream, and allocates nothing for it.
  std::optional<StreamUse> first_;
  std::forward_list<StreamUse> others_;
};

// Blocks until this thread may read, or write, a host tensor that queued work may touch.
void AwaitOnHost(const TensorCell& tensor, bool writes);

}  // namespace ffi_gen::cuda
