#include "spare_blocks.h"

namespace ffi_gen::cuda {

std::pair<size_t, void*> SpareBlocks::Take(size_t bytes) {
  std::lock_guard lock(mutex_);
  auto best = blocks_.lower_bound(bytes);
  // A block may be up to a quarter larger than was asked for.
  if (best == blocks_.end() || best->first - bytes > bytes / 4) return {bytes, nullptr};
  const std::pair<size_t, void*> block = *best;
  blocks_.erase(best);
  bytes_ -= block.first;
  return block;
}

void SpareBlocks::Put(size_t bytes, void* data) {
  {
    std::lock_guard lock(mutex_);
    blocks_.emplace(bytes, data);
    bytes_ += bytes;
  }
  Shrink(most_bytes_);
}

void SpareBlocks::Shrink(size_t bytes) {
  std::unique_lock lock(mutex_);
  while (bytes_ > bytes) {
    auto block = blocks_.extract(std::prev(blocks_.end()));
    bytes_ -= block.key();
    lock.unlock();
    release_(block.mapped());
    lock.lock();
  }
}

size_t SpareBlocks::bytes() {
  std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace ffi_gen::cuda
