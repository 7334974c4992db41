// What a call from JavaScript does about streams.
#pragma once

#include "../call/frame.h"
#include "../tvm_ffi.h"
#include "driver.h"
#include "graph.h"
#include "ordering.h"

namespace ffi_gen {

// Makes a call's streams and device current on this thread, and the earlier ones afterwards.
class StreamScope {
 public:
  // There may be no cells. Uses them to remember the earlier streams.
  StreamScope(StreamCell* cells, int count, bool on_main);
  StreamScope(const StreamScope&) = delete;
  ~StreamScope();

  // For a function that may launch work: orders it after earlier work on its arguments' memory.
  void Enter(const Any* args, int32_t count);
  // After Enter and a call that succeeded: notes that the call may have written the result.
  void Leave(const Any& result) noexcept;

 private:
  void EnterSlowly();
  void AddStreams();
  void AccessAgain(const Any* values, int32_t count) noexcept;

  StreamCell* cells_;
  int count_;
  // The first cell's stream, which that cell no longer holds.
  void* first_stream_;
  cuda::DeviceScope device_;
  cuda::StreamWork work_;
  bool has_entered_ = false;
  const Any* args_ = nullptr;
  int32_t argument_count_ = 0;
  // The callee may put new tensors into it.
  bool has_mutable_argument_ = false;
};

// Orders native code's current streams with the tensors that it hands to a callback, or gets back.
void OrderCallbackValues(const Any* values, int32_t count);

// The stream that native code is working on as it calls a callback on another thread.
class CallersStream {
 public:
  CallersStream(const Any* args, int32_t count);

  StreamCell* cells() { return &cell_; }
  int count() const { return cell_.packed_device != 0; }

 private:
  StreamCell cell_{};
};

}  // namespace ffi_gen
