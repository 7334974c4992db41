// Leaving the process while other threads are inside a library.
//
// exit() runs the libraries' static destructors, which flush their files but also free what such
// threads are using. So an exit with unfinished work stops those threads first.
#pragma once

#include "../os/exit_guard.h"

namespace ffi_gen {

// Marks this thread, for the object's lifetime, as being inside a library.
class UnfinishedWork {
 public:
  UnfinishedWork();
  UnfinishedWork(const UnfinishedWork&) = delete;
  ~UnfinishedWork();

 private:
  os::StoppableThread thread_;
};

// Called as a JavaScript thread ends. The later it is called, the earlier its handler runs.
void GuardExit(bool is_main_thread);

// The main thread has stopped running its event loop.
bool IsExitPlanned();

// exit() is running: JavaScript is gone.
bool IsExiting();

}  // namespace ffi_gen
