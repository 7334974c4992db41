#include "exit.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "../os/loader.h"

namespace ffi_gen {
namespace {

struct BusyThreads {
  std::mutex mutex;
  std::vector<const os::StoppableThread*> threads;
};

// Never destroyed: threads use it during exit().
BusyThreads& busy_threads = *new BusyThreads;
std::atomic<bool> exit_planned{false};
std::atomic<bool> exiting{false};

void BeginExit() {
  exit_planned = true;
  // The lock keeps those threads from ending.
  std::lock_guard lock(busy_threads.mutex);
  if (exiting.exchange(true)) return;
  if (busy_threads.threads.empty() && !os::IsAnyLibraryOverwritten()) return;
  os::GuardDestructors();
  for (const os::StoppableThread* thread : busy_threads.threads) {
    if (!thread->IsCurrent()) thread->Stop();
  }
}

}  // namespace

UnfinishedWork::UnfinishedWork() {
  {
    std::lock_guard lock(busy_threads.mutex);
    busy_threads.threads.push_back(&thread_);
    if (!exiting) return;
  }
  os::GuardDestructors();
  os::StopUnlessExiting();
}

UnfinishedWork::~UnfinishedWork() {
  std::lock_guard lock(busy_threads.mutex);
  auto& threads = busy_threads.threads;
  threads.erase(std::find(threads.begin(), threads.end(), &thread_));
}

void GuardExit(bool is_main_thread) {
  if (is_main_thread) exit_planned = true;
  // For a worker too, as the main thread may never load the addon.
  os::OnExit(BeginExit);
}

bool IsExitPlanned() { return exit_planned; }

bool IsExiting() { return exiting; }

}  // namespace ffi_gen
