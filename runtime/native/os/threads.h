// What the C++ library cannot say about a thread.
#pragma once

#include <chrono>

namespace ffi_gen::os {

// Whether this is the process's first thread.
bool IsMainThread();

// The CPU time of the thread that made the clock. Any thread may read it.
class ThreadCpuClock {
 public:
  ThreadCpuClock();
  std::chrono::nanoseconds Now() const;

 private:
  int id_;
};

}  // namespace ffi_gen::os
