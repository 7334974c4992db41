#include "memory.h"

#include <algorithm>
#include <map>

#include "../tvm_ffi.h"
#include "driver.h"
#include "graph.h"
#include "stream_use.h"

namespace ffi_gen::cuda {
namespace {

// Allocating and freeing happen on a stream that never has a kernel. Ordering them on the user's
// stream would make fresh memory unsafe on every other one.
struct Pool {
  void* handle = nullptr;
  void* stream = nullptr;
};

// The device must be current.
const Pool& PoolOf(int ordinal) {
  constexpr int kPinnedAllocation = 1, kOnDevice = 1, kReleaseThreshold = 4;
  static auto* mutex = new std::mutex;
  static auto* pools = new std::map<int, Pool>;
  std::lock_guard lock(*mutex);
  Pool& pool = (*pools)[ordinal];
  const Driver& driver = RequireDriver();
  if (!pool.stream) Check(driver.cuStreamCreate(&pool.stream, kNonBlockingStream));
  if (!pool.handle) {
    PoolProperties properties{kPinnedAllocation, 0, kOnDevice, ordinal, nullptr, {}};
    Check(driver.cuMemPoolCreate(&pool.handle, &properties));
    uint64_t keep_everything = UINT64_MAX;
    Check(driver.cuMemPoolSetAttribute(pool.handle, kReleaseThreshold, &keep_everything));
  }
  return pool;
}

Failure OutOfDeviceMemory(int ordinal, size_t bytes) {
  MemoryUse use = MeasureMemory(ordinal);
  return {"MemoryError", "CUDA_ERROR_OUT_OF_MEMORY: cannot allocate " + std::to_string(bytes) +
                             " bytes on cuda:" + std::to_string(ordinal) + ". " +
                             std::to_string(use.free) + " of " + std::to_string(use.total) +
                             " bytes are free, and tensors hold " + std::to_string(use.pool_used) +
                             ". Dispose of those that are no longer needed."};
}

std::shared_ptr<void> AllocateOnDevice(int ordinal, size_t bytes) {
  const Driver& driver = RequireDriver();
  const Pool& pool = PoolOf(ordinal);
  void* data;
  int status = driver.cuMemAllocFromPoolAsync(&data, bytes, pool.handle, pool.stream);
  if (status == kOutOfMemory) {
    Trim(ordinal);
    status = driver.cuMemAllocFromPoolAsync(&data, bytes, pool.handle, pool.stream);
  }
  if (status == kOutOfMemory) throw OutOfDeviceMemory(ordinal, bytes);
  Check(status);
  std::shared_ptr<void> memory(data, [&driver, &pool, ordinal](void* data) {
    try {
      DeviceScope device(ordinal);
      driver.cuMemFreeAsync(data, pool.stream);
    } catch (const Failure&) {
      // The driver has shut down, and the memory went with it.
    }
  });
  Check(driver.cuStreamSynchronize(pool.stream));
  return memory;
}

std::shared_ptr<void> AllocatePinned(size_t bytes) {
  constexpr unsigned kForAllDevices = 1;
  const Driver& driver = RequireDriver();
  void* data;
  int status = driver.cuMemHostAlloc(&data, bytes, kForAllDevices);
  if (status == kOutOfMemory) {
    throw Failure{"MemoryError", "CUDA_ERROR_OUT_OF_MEMORY: cannot pin " + std::to_string(bytes) +
                                     " bytes of host memory."};
  }
  Check(status);
  return {data, driver.cuMemFreeHost};
}

}  // namespace

std::shared_ptr<void> Allocate(Device device, size_t bytes) {
  // A host that runs far ahead of the GPU would otherwise fill it with retired memory.
  constexpr size_t kRetiredBudget = size_t{256} << 20;
  if (device.id < 0) throw Failure{"ValueError", "A device index cannot be negative."};
  DeviceScope scope(device.id);
  if (bytes == 0) return nullptr;
  Collect(std::max(kRetiredBudget, 2 * bytes));
  std::shared_ptr<void> block =
      device.type == kCuda ? AllocateOnDevice(device.id, bytes) : AllocatePinned(bytes);
  void* data = block.get();
  std::shared_ptr<void> memory(
      data, [block = std::move(block), birth = Now(), device, bytes](void*) mutable {
        Retire(std::move(block), birth, device.id, bytes);
      });
  KeepForCapture(memory);
  return memory;
}

void Zero(int ordinal, void* data, size_t bytes) {
  DeviceScope device(ordinal);
  const Driver& driver = RequireDriver();
  // In a graph, each replay has to start from zeros.
  void* stream = IsCapturing() ? tvm.EnvGetStream(kCuda, ordinal) : PoolOf(ordinal).stream;
  Check(driver.cuMemsetD8Async(data, 0, bytes, stream));
  if (!IsCapturing()) Check(driver.cuStreamSynchronize(stream));
}

MemoryUse MeasureMemory(int ordinal) {
  constexpr int kReservedNow = 5, kUsedNow = 7;
  DeviceScope device(ordinal);
  Collect();
  const Driver& driver = RequireDriver();
  const Pool& pool = PoolOf(ordinal);
  MemoryUse use;
  Check(driver.cuMemGetInfo_v2(&use.free, &use.total));
  Check(driver.cuMemPoolGetAttribute(pool.handle, kReservedNow, &use.pool_reserved));
  Check(driver.cuMemPoolGetAttribute(pool.handle, kUsedNow, &use.pool_used));
  return use;
}

void Trim(int ordinal) {
  DeviceScope device(ordinal);
  Collect(0);
  const Pool& pool = PoolOf(ordinal);
  Check(RequireDriver().cuStreamSynchronize(pool.stream));
  Check(RequireDriver().cuMemPoolTrimTo(pool.handle, 0));
}

}  // namespace ffi_gen::cuda
