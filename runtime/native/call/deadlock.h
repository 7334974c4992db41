// Telling a JavaScript thread that is merely busy from one that waits, in the end, for a thread
// whose callback it has to run first.
#pragma once

#include <chrono>

#include "../os/thread_waits.h"

namespace ffi_gen {

// Call on each JavaScript thread as it attaches. Threads that are older than the first, and never
// attach, are the host's own, and so wake no library's thread.
void NoteJavaScriptThread();

// Exists on a thread while that waits for a JavaScript thread to run a callback.
class CallbackWait {
 public:
  enum Verdict {
    // The JavaScript thread can still go on.
    kLive,
    // It joins this thread or wants its mutex, perhaps through other threads.
    kAwaitsThisThread,
    // Nothing can wake it but one of the threads that wait for its callbacks.
    kAwaitsSomeCallback,
    // The system does not tell.
    kUnknown,
  };

  explicit CallbackWait(os::ThreadId js_thread);
  CallbackWait(const CallbackWait&) = delete;
  ~CallbackWait();

  // The threads cannot be read all at one moment, so a deadlock counts only when two checks in a
  // row find it, and none of its threads has run in between.
  Verdict Check();

 private:
  Verdict Inspect(std::chrono::nanoseconds& cpu_time) const;

  os::ThreadId js_thread_;
  os::ThreadId self_ = os::CurrentThreadId();
  Verdict last_verdict_ = kLive;
  std::chrono::nanoseconds last_cpu_time_{};
};

}  // namespace ffi_gen
