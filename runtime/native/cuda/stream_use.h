// Which streams have had work queued, so that memory is given back only after that work.
//
// Following each tensor would miss those that a callee keeps or reaches through an object. So
// the rule is by time: memory waits for every stream that was used while it existed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "../abi.h"

namespace ffi_gen::cuda {

// A point in a stream's queue.
class Fence {
 public:
  explicit Fence(int ordinal);
  Fence(const Fence&) = delete;
  ~Fence();

  // Gives the event.
  void* Record(void* stream);
  // After a kernel fault nothing runs any more, so that counts as passed.
  bool HasPassed() const;
  void Wait() const;

 private:
  int ordinal_;
  void* event_;
};

struct KnownStream;

// Brackets a call that may queue work on a stream.
class StreamUse {
 public:
  // Does nothing for a device that is not one of the driver's.
  StreamUse(Device device, void* stream, bool on_main = false);
  StreamUse(const StreamUse&) = delete;
  ~StreamUse();

 private:
  KnownStream* known_ = nullptr;
  bool on_main_;
};

// A stream of ours. They are reused and never destroyed, so a fence can be put in one at any time.
std::shared_ptr<void> LeaseStream(int ordinal);

// Marks the birth of something that Retire will be given.
uint64_t Now();

// Drops `resource` once all work that was queued since `birth` has run.
void Retire(std::shared_ptr<void> resource, uint64_t birth, int ordinal, size_t bytes) noexcept;

// Drops the retired resources whose work has run, and waits until less than `bytes` remain.
void Collect(size_t bytes = SIZE_MAX);

// While a graph is captured, a fence would become part of it, so retiring is put off.
void PauseRetiring();
void ResumeRetiring();

// Waits for a stream of the current device, then collects.
void Synchronize(void* stream);

}  // namespace ffi_gen::cuda
