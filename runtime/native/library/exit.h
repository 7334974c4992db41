// Leaving the process while other threads are inside a library.
//
// exit() runs the libraries' static destructors under such threads, which crashes them or waits
// for them for ever. So an exit with unfinished work skips those destructors.
#pragma once

namespace ffi_gen {

// Counts, for its lifetime, as a thread that an exit would pull the ground from under.
class UnfinishedWork {
 public:
  UnfinishedWork();
  UnfinishedWork(const UnfinishedWork&) = delete;
  ~UnfinishedWork();
};

// Called as a JavaScript thread ends. The later it is called, the earlier its handler runs.
void GuardExit(bool is_main_thread);

// The main thread has stopped running its event loop.
bool IsExitPlanned();

// exit() is running: JavaScript is gone.
bool IsExiting();

}  // namespace ffi_gen
