#include "heap.h"

#include "driver.h"

namespace ffi_gen::cuda {
namespace {

// Allocates and frees on a stream that never has a kernel, so the wait for it is short.
class PoolHeap : public Heap {
 public:
  explicit PoolHeap(int ordinal) {
    constexpr int kPinnedAllocation = 1, kOnDevice = 1, kReleaseThreshold = 4;
    const PoolProperties properties{kPinnedAllocation, 0, kOnDevice, ordinal, nullptr, {}};
    uint64_t keep_everything = UINT64_MAX;
    Check(driver_.cuStreamCreate(&stream_, kNonBlockingStream));
    Check(driver_.cuMemPoolCreate(&pool_, &properties));
    Check(driver_.cuMemPoolSetAttribute(pool_, kReleaseThreshold, &keep_everything));
  }

  int Allocate(void** data, size_t bytes) override {
    const int status = driver_.cuMemAllocFromPoolAsync(data, bytes, pool_, stream_);
    return status == kSuccess ? driver_.cuStreamSynchronize(stream_) : status;
  }

  void Free(void* data) override { driver_.cuMemFreeAsync(data, stream_); }

  std::optional<size_t> ReservedBytes() override {
    constexpr int kReservedNow = 5;
    uint64_t bytes;
    Check(driver_.cuMemPoolGetAttribute(pool_, kReservedNow, &bytes));
    return bytes;
  }

  void Trim() override {
    Check(driver_.cuStreamSynchronize(stream_));
    Check(driver_.cuMemPoolTrimTo(pool_, 0));
  }

 private:
  const Driver& driver_ = RequireDriver();
  void* stream_;
  void* pool_;
};

class PlainHeap : public Heap {
 public:
  int Allocate(void** data, size_t bytes) override {
    return RequireDriver().cuMemAlloc_v2(data, bytes);
  }
  void Free(void* data) override { RequireDriver().cuMemFree_v2(data); }
};

class PinnedHeap : public Heap {
 public:
  int Allocate(void** data, size_t bytes) override {
    constexpr unsigned kForAllDevices = 1;
    return RequireDriver().cuMemHostAlloc(data, bytes, kForAllDevices);
  }
  void Free(void* data) override { RequireDriver().cuMemFreeHost(data); }
};

}  // namespace

std::unique_ptr<Heap> Heap::OnDevice(int ordinal) {
  constexpr int kMemoryPoolsSupported = 115;
  int has_pools = 0;
  Check(RequireDriver().cuDeviceGetAttribute(&has_pools, kMemoryPoolsSupported, ordinal));
  if (has_pools) return std::make_unique<PoolHeap>(ordinal);
  return std::make_unique<PlainHeap>();
}

std::unique_ptr<Heap> Heap::Pinned() { return std::make_unique<PinnedHeap>(); }

}  // namespace ffi_gen::cuda
