// Device memory and pinned host memory for tensors.
#pragma once

#include <memory>

#include "../tensor/tensor.h"

namespace ffi_gen::cuda {

struct Allocation {
  void* data;
  Storage storage;
};

// The memory is ready for the device's current stream, and for any stream that accesses it through
// a StreamWork. Dropping the storage gives it back.
Allocation Allocate(Device device, size_t bytes);

// Delays dropping the owner of another library's memory until the work queued on it has run.
std::shared_ptr<void> OutlastQueuedWork(std::shared_ptr<void> owner, const TensorCell& tensor);

// Zeroes a device tensor that has just been allocated.
void Zero(const Any& tensor);

struct MemoryUse {
  size_t free;
  size_t total;
  size_t reserved;
  size_t used;
};

MemoryUse MeasureMemory(int ordinal);

// Waits for retired memory, then gives all that no tensor holds back to the driver.
void Trim(int ordinal);

}  // namespace ffi_gen::cuda
