#include "pinned.h"

#include <map>
#include <mutex>

#include "../tvm_ffi.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

class SpareBlocks {
 public:
  // A block's size and address; null if none fits without wasting half of it.
  std::pair<size_t, void*> Take(size_t bytes) {
    std::lock_guard lock(mutex_);
    auto best = blocks_.lower_bound(bytes);
    if (best == blocks_.end() || best->first / 2 >= bytes) return {bytes, nullptr};
    const std::pair<size_t, void*> block = *best;
    blocks_.erase(best);
    bytes_ -= block.first;
    return block;
  }

  void Put(size_t bytes, void* data) {
    std::lock_guard lock(mutex_);
    blocks_.emplace(bytes, data);
    bytes_ += bytes;
  }

  // Unpins the largest blocks until at most `bytes` remain.
  void Shrink(size_t bytes) {
    std::unique_lock lock(mutex_);
    while (bytes_ > bytes) {
      auto block = blocks_.extract(std::prev(blocks_.end()));
      bytes_ -= block.key();
      lock.unlock();
      RequireDriver().cuMemFreeHost(block.mapped());
      lock.lock();
    }
  }

 private:
  std::mutex mutex_;
  std::multimap<size_t, void*> blocks_;
  size_t bytes_ = 0;
};

SpareBlocks& Spare() {
  static auto* spare = new SpareBlocks;
  return *spare;
}

void* Pin(size_t bytes) {
  constexpr unsigned kForAllDevices = 1;
  const Driver& driver = RequireDriver();
  void* data;
  int status = driver.cuMemHostAlloc(&data, bytes, kForAllDevices);
  if (status == kOutOfMemory) {
    TrimPinned();
    status = driver.cuMemHostAlloc(&data, bytes, kForAllDevices);
  }
  if (status == kOutOfMemory) {
    throw Failure{"MemoryError", "CUDA_ERROR_OUT_OF_MEMORY: cannot pin " + std::to_string(bytes) +
                                     " bytes of host memory."};
  }
  Check(status);
  return data;
}

}  // namespace

std::shared_ptr<void> AllocatePinned(size_t bytes) {
  constexpr size_t kMostSpareBytes = size_t{512} << 20;
  auto [size, spare] = Spare().Take(bytes);
  return {spare ? spare : Pin(size), [size = size](void* data) {
            Spare().Put(size, data);
            Spare().Shrink(kMostSpareBytes);
          }};
}

void TrimPinned() { Spare().Shrink(0); }

}  // namespace ffi_gen::cuda
