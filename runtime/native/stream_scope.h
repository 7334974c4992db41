#pragma once

#include "cuda/driver.h"
#include "frame.h"
#include "tvm_ffi.h"

namespace ffi_gen {

// Makes a call's streams and device current on this thread, and the earlier ones afterwards.
class StreamScope {
 public:
  // Uses the cells to remember the earlier streams.
  StreamScope(StreamCell* cells, int count);
  StreamScope(const StreamScope&) = delete;
  ~StreamScope();

 private:
  StreamCell* cells_;
  int count_;
  size_t first_use_;
  cuda::DeviceScope device_;
};

}  // namespace ffi_gen
