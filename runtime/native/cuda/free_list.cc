#include "free_list.h"

namespace ffi_gen::cuda {

void FreeList::Put(Block block, const TrackedStream* stream) {
  std::lock_guard lock(mutex_);
  const std::pair key{stream, block.bytes};
  bytes_ += block.bytes;
  blocks_.emplace(key, std::move(block));
}

std::optional<Block> FreeList::Take(size_t bytes, const TrackedStream* stream) {
  std::lock_guard lock(mutex_);
  const auto best = blocks_.lower_bound({stream, bytes});
  if (best == blocks_.end() || best->first.first != stream) return std::nullopt;
  // A block may be up to a quarter larger than was asked for.
  if (best->second.bytes - bytes > bytes / 4) return std::nullopt;
  bytes_ -= best->second.bytes;
  return std::move(blocks_.extract(best).mapped());
}

std::vector<Block> FreeList::TakeExcess(size_t bytes) {
  std::vector<Block> taken;
  std::lock_guard lock(mutex_);
  while (bytes_ > bytes) {
    taken.push_back(std::move(blocks_.extract(std::prev(blocks_.end())).mapped()));
    bytes_ -= taken.back().bytes;
  }
  return taken;
}

size_t FreeList::bytes() {
  std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace ffi_gen::cuda
