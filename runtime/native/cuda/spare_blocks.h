#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace ffi_gen::cuda {

// Blocks that no work needs any more, kept because asking the driver for new ones is slow.
// It must outlive the memory that it gives out.
class SpareBlocks {
 public:
  SpareBlocks(size_t most_bytes, std::function<void(void*)> release)
      : most_bytes_(most_bytes), release_(std::move(release)) {}

  // A spare block if one fits, or else one from `obtain(bytes)`. Dropping it makes it spare.
  template <typename Obtain>
  std::shared_ptr<void> Allocate(size_t bytes, Obtain obtain) {
    auto [size, spare] = Take(bytes);
    return {spare ? spare : obtain(size), [this, size = size](void* data) { Put(size, data); }};
  }

  // Releases the largest blocks until at most `bytes` remain.
  void Shrink(size_t bytes);

  size_t bytes();

 private:
  std::pair<size_t, void*> Take(size_t bytes);
  void Put(size_t bytes, void* data);

  const size_t most_bytes_;
  const std::function<void(void*)> release_;
  std::mutex mutex_;
  std::multimap<size_t, void*> blocks_;
  size_t bytes_ = 0;
};

}  // namespace ffi_gen::cuda
