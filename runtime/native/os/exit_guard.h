// Running static destructors at exit while other threads are inside the libraries.
#pragma once

#include <pthread.h>

namespace ffi_gen::os {

// Has exit() call `handler` before the destructors of statics. It may be called more than once.
void OnExit(void (*handler)());

// From an exit handler on, a destructor that crashes or hangs is abandoned, the others still run,
// and the exit status stays. A thread that crashes stops for good.
void GuardDestructors();

// A thread that can be stopped, wherever it is, for the rest of a guarded exit.
class StoppableThread {
 public:
  bool IsCurrent() const { return pthread_equal(id_, pthread_self()); }

  // Returns once the thread has stopped, or has not done so in a second.
  void Stop() const;

 private:
  pthread_t id_ = pthread_self();
};

// Stops the calling thread, unless it is the one that runs exit().
void StopUnlessExiting();

}  // namespace ffi_gen::os
