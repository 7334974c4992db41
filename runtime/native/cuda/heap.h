// The driver's allocators. What they give is ready for every stream at once.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

namespace ffi_gen::cuda {

// Every member needs the device to be current.
class Heap {
 public:
  // A memory pool, or plain allocation on a device that has none, such as a fractional vGPU.
  static std::unique_ptr<Heap> OnDevice(int ordinal);
  static std::unique_ptr<Heap> Pinned();

  virtual ~Heap() = default;

  // Gives CUDA's status.
  virtual int Allocate(void** data, size_t bytes) = 0;
  // No queued work may need the memory.
  virtual void Free(void* data) = 0;

  // For a heap that keeps freed memory: how much it holds in all, and giving the unused part back.
  virtual std::optional<size_t> ReservedBytes() { return std::nullopt; }
  virtual void Trim() {}
};

}  // namespace ffi_gen::cuda
