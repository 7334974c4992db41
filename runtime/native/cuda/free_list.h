#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "regions.h"

namespace ffi_gen::cuda {

// One allocation from the driver.
struct Block {
  void* data;
  size_t bytes;
  std::shared_ptr<Region> region;
  // The Tick() at which a tensor last took it.
  uint64_t birth = 0;
};

// Blocks that no tensor holds, kept because asking the driver for new ones is slow.
class FreeList {
 public:
  // A block that is put with a stream can be taken only with that stream.
  void Put(Block block, const TrackedStream* stream = nullptr);
  std::optional<Block> Take(size_t bytes, const TrackedStream* stream = nullptr);

  // Takes blocks, each stream's largest first, until at most `bytes` remain.
  std::vector<Block> TakeExcess(size_t bytes);

  size_t bytes();

 private:
  std::mutex mutex_;
  std::multimap<std::pair<const TrackedStream*, size_t>, Block> blocks_;
  size_t bytes_ = 0;
};

}  // namespace ffi_gen::cuda
