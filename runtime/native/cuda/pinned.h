// Pinned host memory. Pinning is slow, and unpinning waits for every stream of every device, so
// blocks are kept for reuse.
#pragma once

#include <cstddef>
#include <memory>

namespace ffi_gen::cuda {

// A device must be current. Drop the memory only when no queued work needs it.
std::shared_ptr<void> AllocatePinned(size_t bytes);

// Unpins the blocks that are not in use.
void TrimPinned();

}  // namespace ffi_gen::cuda
