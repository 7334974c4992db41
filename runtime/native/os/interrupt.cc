#include "interrupt.h"

#include <signal.h>

#include <atomic>
#include <mutex>

namespace ffi_gen::os {
namespace {

std::atomic<void (*)()> interrupt_observer;
struct sigaction hosts_interrupt_action;

void OnInterrupt(int number, siginfo_t* info, void* context) {
  interrupt_observer.load()();
  if (hosts_interrupt_action.sa_flags & SA_SIGINFO) {
    hosts_interrupt_action.sa_sigaction(number, info, context);
  } else {
    hosts_interrupt_action.sa_handler(number);
  }
}

}  // namespace

void ObserveInterrupts(void (*observe)()) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  struct sigaction action;
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  if (action.sa_sigaction == OnInterrupt) return;
  interrupt_observer = observe;
  hosts_interrupt_action = action;
  action.sa_sigaction = OnInterrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace ffi_gen::os
