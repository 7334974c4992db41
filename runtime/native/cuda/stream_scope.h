#pragma once

#include <forward_list>

#include "../call/frame.h"
#include "../tvm_ffi.h"
#include "driver.h"
#include "stream_use.h"

namespace ffi_gen {

// Makes a call's streams and device current on this thread, and the earlier ones afterwards.
class StreamScope {
 public:
  // Uses the cells to remember the earlier streams.
  StreamScope(StreamCell* cells, int count, bool on_main);
  StreamScope(const StreamScope&) = delete;
  ~StreamScope();

 private:
  StreamCell* cells_;
  int count_;
  cuda::DeviceScope device_;
  // Most calls have one stream, and allocate nothing for it.
  cuda::StreamUse first_use_;
  std::forward_list<cuda::StreamUse> other_uses_;
};

}  // namespace ffi_gen
