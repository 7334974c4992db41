#include "regions.h"

#include <algorithm>
#include <condition_variable>
#include <map>

#include "../call/scheduler.h"
#include "../tensor/tensor.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

// Disjoint ranges, by their first address.
class AddressMap {
 public:
  void AddOwn(uintptr_t begin, uintptr_t end, std::shared_ptr<Region> region) {
    // Somebody else's memory that was here has been freed.
    ranges_.erase(FirstOverlap(begin), ranges_.lower_bound(end));
    ranges_.emplace(begin, Range{end, std::move(region)});
  }

  void Remove(uintptr_t begin) { ranges_.erase(begin); }

  // With `fills_gaps`, the parts that no region covers get new ones.
  std::vector<std::shared_ptr<Region>> Find(uintptr_t begin, uintptr_t end, bool fills_gaps) {
    if (ranges_.size() >= sweep_size_) Sweep();
    std::vector<std::shared_ptr<Region>> found;
    for (auto next = FirstOverlap(begin); begin < end; ++next) {
      const uintptr_t gap_end = next == ranges_.end() ? end : std::min(next->first, end);
      if (begin < gap_end && fills_gaps && IsKnownToDriver(begin)) {
        found.push_back(std::make_shared<Region>());
        ranges_.emplace_hint(next, begin, Range{gap_end, found.back()});
        is_in_use = true;
      }
      if (gap_end == end) break;
      found.push_back(next->second.region);
      begin = next->second.end;
    }
    return found;
  }

 private:
  struct Range {
    uintptr_t end;
    std::shared_ptr<Region> region;
  };

  static bool IsKnownToDriver(uintptr_t address) {
    constexpr int kMemoryType = 2;
    unsigned type;
    return RequireDriver().cuPointerGetAttribute(&type, kMemoryType,
                                                 reinterpret_cast<void*>(address)) == kSuccess;
  }

  std::map<uintptr_t, Range>::iterator FirstOverlap(uintptr_t begin) {
    const auto after = ranges_.upper_bound(begin);
    const bool overlaps = after != ranges_.begin() && std::prev(after)->second.end > begin;
    return overlaps ? std::prev(after) : after;
  }

  // We are not told when other libraries free memory, so its regions go once their work has run.
  void Sweep() {
    for (auto range = ranges_.begin(); range != ranges_.end();) {
      const std::shared_ptr<Region>& region = range->second.region;
      const bool is_finished = region.use_count() == 1 && region->HasPassed();
      range = is_finished ? ranges_.erase(range) : std::next(range);
    }
    sweep_size_ = std::max(kFirstSweep, 2 * ranges_.size());
  }

  static constexpr size_t kFirstSweep = 4096;
  std::map<uintptr_t, Range> ranges_;
  size_t sweep_size_ = kFirstSweep;
};

AddressMap& Addresses() {
  static auto* addresses = new AddressMap;
  return *addresses;
}

std::condition_variable& CopyFinished() {
  static auto* finished = new std::condition_variable;
  return *finished;
}

auto FindOnStream(const Fences& fences, const TrackedStream* stream) {
  return std::find_if(fences.begin(), fences.end(),
                      [&](const auto& fence) { return &fence->stream() == stream; });
}

}  // namespace

void Region::FindConflicts(bool writes, const TrackedStream* stream, Fences& conflicts) const {
  auto add = [&](const Fences& fences) {
    for (const auto& fence : fences) {
      if (&fence->stream() != stream && !fence->IsKnownPassed()) conflicts.push_back(fence);
    }
  };
  if (writes) add(reads_);
  // A stream that has read since the last write has waited for that write.
  if (FindOnStream(reads_, stream) == reads_.end()) add(writes_);
}

void Region::Note(const std::vector<TrackedStream*>& streams, bool writes) {
  const uint64_t epoch = streams.size() == 1 && announced_copies_ == 0 ? streams[0]->epoch() : 0;
  write_epoch_.store(writes ? epoch : 0, std::memory_order_relaxed);
  read_epoch_.store(writes ? 0 : epoch, std::memory_order_relaxed);
  if (writes) {
    writes_.clear();
    reads_.clear();
  }
  Fences& fences = writes ? writes_ : reads_;
  for (TrackedStream* stream : streams) {
    if (const auto old = FindOnStream(fences, stream); old != fences.end()) fences.erase(old);
    fences.push_back(stream->open_fence());
  }
}

void Region::Reset(std::shared_ptr<Fence> previous) {
  const TrackedStream* stream = previous ? &previous->stream() : nullptr;
  const bool is_open = stream && stream->open_fence() == previous;
  write_epoch_.store(is_open ? stream->epoch() : 0, std::memory_order_relaxed);
  read_epoch_.store(0, std::memory_order_relaxed);
  recycled_on_.store(stream, std::memory_order_relaxed);
  reads_.clear();
  writes_.assign(previous ? 1 : 0, previous);
  previous_owner_ = std::move(previous);
}

void Region::AnnounceCopy() {
  ++announced_copies_;
  write_epoch_ = read_epoch_ = 0;
}

void Region::FinishCopy() {
  --announced_copies_;
  CopyFinished().notify_all();
}

void Region::AwaitAnnouncedCopies(std::unique_lock<std::mutex>& lock) const {
  // The scheduler has ordered asynchronous calls already, and the copy may be behind this one.
  if (announced_copies_ == 0 || CurrentJob()) return;
  CopyFinished().wait(lock, [&] { return announced_copies_ == 0; });
}

bool Region::HasPassed() {
  auto has_passed = [](const auto& fence) { return fence->HasPassed(); };
  return std::all_of(writes_.begin(), writes_.end(), has_passed) &&
         std::all_of(reads_.begin(), reads_.end(), has_passed);
}

std::shared_ptr<Region> AddRegion(void* data, size_t bytes, bool is_pinned) {
  const auto begin = reinterpret_cast<uintptr_t>(data);
  auto region = std::make_shared<Region>();
  std::lock_guard lock(TrackingMutex());
  Addresses().AddOwn(begin, begin + bytes, region);
  if (is_pinned) {
    pinned_begin = std::min<uintptr_t>(pinned_begin, begin);
    pinned_end = std::max<uintptr_t>(pinned_end, begin + bytes);
  }
  is_in_use = true;
  return region;
}

void RemoveRegion(void* data) {
  std::lock_guard lock(TrackingMutex());
  Addresses().Remove(reinterpret_cast<uintptr_t>(data));
}

std::vector<std::shared_ptr<Region>> RegionsOf(const TensorCell& tensor) {
  if (!MayHaveRegions(tensor) || tensor.device.id < 0 || tensor.device.id >= DeviceCount())
    return {};
  std::pair<int64_t, int64_t> reach;
  try {
    reach = ReachOf(tensor);
  } catch (const Failure&) {
    // No memory has such a layout. Whether that is an error is for the callee to say.
    return {};
  }
  const auto first = reinterpret_cast<uintptr_t>(FirstByte(tensor));
  std::lock_guard lock(TrackingMutex());
  return Addresses().Find(first + reach.first, first + reach.second, tensor.device.type != kCpu);
}

}  // namespace ffi_gen::cuda
