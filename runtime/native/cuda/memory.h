// Device memory from a stream-ordered pool, and pinned host memory.
#pragma once

#include <memory>

#include "../abi.h"

namespace ffi_gen::cuda {

// The memory is ready for every stream at once. Dropping it retires it.
std::shared_ptr<void> Allocate(Device device, size_t bytes);

// Puts off dropping the owner of another library's memory until the work queued on it has run.
std::shared_ptr<void> OutlastQueuedWork(std::shared_ptr<void> owner, Device device,
                                        const void* data);

// Zeroes memory that no stream has used yet.
void Zero(int ordinal, void* data, size_t bytes);

struct MemoryUse {
  size_t free;
  size_t total;
  uint64_t pool_reserved;
  uint64_t pool_used;
};

MemoryUse MeasureMemory(int ordinal);

// Waits for retired memory, then gives all that the pool does not use back to the driver.
void Trim(int ordinal);

}  // namespace ffi_gen::cuda
