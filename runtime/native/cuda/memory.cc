#include "memory.h"

#include <algorithm>
#include <map>

#include "../tvm_ffi.h"
#include "driver.h"
#include "graph.h"
#include "pinned.h"
#include "spare_blocks.h"
#include "stream_use.h"

namespace ffi_gen::cuda {
namespace {

// Allocating and freeing happen on a stream that never has a kernel. Ordering them on the user's
// stream would make fresh memory unsafe on every other one.
struct Pool {
  // Small blocks skip the driver, whose every allocation ends with a wait for that stream.
  static constexpr size_t kMostSpareBytes = size_t{64} << 20;

  explicit Pool(int ordinal)
      : spare(kMostSpareBytes, [this, ordinal](void* data) {
          try {
            DeviceScope device(ordinal);
            RequireDriver().cuMemFreeAsync(data, stream);
          } catch (const Failure&) {
            // The driver has shut down, and the memory went with it.
          }
        }) {}

  void* handle = nullptr;
  void* stream = nullptr;
  SpareBlocks spare;
};

// The device must be current.
Pool& PoolOf(int ordinal) {
  constexpr int kPinnedAllocation = 1, kOnDevice = 1, kReleaseThreshold = 4;
  static auto* mutex = new std::mutex;
  static auto* pools = new std::map<int, Pool>;
  std::lock_guard lock(*mutex);
  Pool& pool = pools->try_emplace(ordinal, ordinal).first->second;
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

void* AllocateFromPool(int ordinal, size_t bytes) {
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
  Check(driver.cuStreamSynchronize(pool.stream));
  return data;
}

std::shared_ptr<void> AllocateOnDevice(int ordinal, size_t bytes) {
  return PoolOf(ordinal).spare.Allocate(
      bytes, [&](size_t size) { return AllocateFromPool(ordinal, size); });
}

std::shared_ptr<void> Retiring(std::shared_ptr<void> block, int ordinal, size_t bytes) {
  void* data = block.get();
  return {data, [block = std::move(block), birth = Now(), ordinal, bytes](void*) mutable {
            Retire(std::move(block), birth, ordinal, bytes);
          }};
}

}  // namespace

std::shared_ptr<void> Allocate(Device device, size_t bytes) {
  // A host that runs far ahead of the GPU would otherwise fill it with retired memory.
  constexpr size_t kRetiredBudget = size_t{256} << 20;
  if (device.id < 0) throw Failure{"ValueError", "A device index cannot be negative."};
  DeviceScope scope(device.id);
  if (bytes == 0) return nullptr;
  Collect(std::max(kRetiredBudget, 2 * bytes));
  std::shared_ptr<void> memory =
      Retiring(device.type == kCuda ? AllocateOnDevice(device.id, bytes) : AllocatePinned(bytes),
               device.id, bytes);
  KeepForCapture(memory);
  return memory;
}

std::shared_ptr<void> OutlastQueuedWork(std::shared_ptr<void> owner, Device device,
                                        const void* data) {
  constexpr int kMemoryType = 2;
  const bool is_cuda = IsCudaMemory(device) || device.type == kCudaHost;
  if (!is_cuda || device.id < 0 || device.id >= DeviceCount()) return owner;
  DeviceScope scope(device.id);
  unsigned type;
  // No kernel can be using an address that the driver has never heard of.
  if (RequireDriver().cuPointerGetAttribute(&type, kMemoryType, data) != kSuccess) return owner;
  return Retiring(std::move(owner), device.id, 0);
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
  Pool& pool = PoolOf(ordinal);
  MemoryUse use;
  Check(driver.cuMemGetInfo_v2(&use.free, &use.total));
  Check(driver.cuMemPoolGetAttribute(pool.handle, kReservedNow, &use.pool_reserved));
  Check(driver.cuMemPoolGetAttribute(pool.handle, kUsedNow, &use.pool_used));
  use.pool_used -= std::min<uint64_t>(pool.spare.bytes(), use.pool_used);
  return use;
}

void Trim(int ordinal) {
  DeviceScope device(ordinal);
  Collect(0);
  TrimPinned();
  Pool& pool = PoolOf(ordinal);
  pool.spare.Shrink(0);
  Check(RequireDriver().cuStreamSynchronize(pool.stream));
  Check(RequireDriver().cuMemPoolTrimTo(pool.handle, 0));
}

}  // namespace ffi_gen::cuda
