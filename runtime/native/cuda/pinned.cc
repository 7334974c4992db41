#include "pinned.h"

#include "../tvm_ffi.h"
#include "driver.h"
#include "spare_blocks.h"

namespace ffi_gen::cuda {
namespace {

SpareBlocks& SparePinned() {
  constexpr size_t kMostBytes = size_t{512} << 20;
  static auto* spare = new SpareBlocks(kMostBytes, RequireDriver().cuMemFreeHost);
  return *spare;
}

void* Pin(size_t bytes) {
  constexpr unsigned kForAllDevices = 1;
  const Driver& driver = RequireDriver();
  void* data;
  int status = driver.cuMemHostAlloc(&data, bytes, kForAllDevices);
  if (status == kOutOfMemory) {
    TrimPinned();
    status = driver.cuMemHostAlloc(&data, bytes, kForAllDevices);
  }
  if (status == kOutOfMemory) {
    throw Failure{"MemoryError", "CUDA_ERROR_OUT_OF_MEMORY: cannot pin " + std::to_string(bytes) +
                                     " bytes of host memory."};
  }
  Check(status);
  return data;
}

}  // namespace

std::shared_ptr<void> AllocatePinned(size_t bytes) { return SparePinned().Allocate(bytes, Pin); }

void TrimPinned() { SparePinned().Shrink(0); }

}  // namespace ffi_gen::cuda
