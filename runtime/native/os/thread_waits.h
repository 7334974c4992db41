// What the threads of this process are waiting for.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

namespace ffi_gen::os {

using ThreadId = int;

ThreadId CurrentThreadId();
std::vector<ThreadId> ListThreads();

struct ThreadWait {
  // Whether only another thread of this process can wake it: no timeout, and no input.
  bool is_indefinite = false;
  // The thread that it joins, or that owns the mutex that it wants. 0 if that is not known.
  ThreadId awaited = 0;
  // Stays the same for as long as the thread does not wake.
  std::chrono::nanoseconds cpu_time{};
};

// Empty if the thread has ended, or the system does not tell.
std::optional<ThreadWait> WaitOf(ThreadId thread);

}  // namespace ffi_gen::os
