#include "exit_guard.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <mutex>
#include <thread>

namespace ffi_gen::os {
namespace {

constexpr int kMostAbandoned = 16;

// Set before any of this file's signal handlers is.
int exit_status;
std::atomic<pthread_t> exiting_thread;
sem_t stopped;
std::atomic<int> abandoned{0};

// Not one of the last few, which emulators cannot deliver.
int InterruptSignal() { return SIGRTMAX - 8; }

// exit() marks each handler as done before it calls it, so a nested exit() goes on with the next,
// and flushes the C streams at the end.
[[noreturn]] void AbandonCurrentWork() {
  StopUnlessExiting();
  if (++abandoned > kMostAbandoned) _exit(exit_status);
  std::exit(exit_status);
}

// A destructor hangs if the whole process idles for a second, or if it takes ten.
void WatchForHangs() {
  constexpr std::chrono::milliseconds kTick{100};
  constexpr int kMostIdleTicks = 10, kMostTicks = 100;
  constexpr std::clock_t kIdleCpuTime = CLOCKS_PER_SEC / 1000;
  for (int round = 0; round <= kMostAbandoned; ++round) {
    for (int ticks = 0, idle_ticks = 0; ticks < kMostTicks && idle_ticks < kMostIdleTicks;
         ++ticks) {
      const std::clock_t before = std::clock();
      std::this_thread::sleep_for(kTick);
      idle_ticks = std::clock() - before < kIdleCpuTime ? idle_ticks + 1 : 0;
    }
    pthread_kill(exiting_thread, InterruptSignal());
  }
  _exit(exit_status);
}

void Register(void (*handler)()) {
  auto run = [](int status, void* handler) {
    exit_status = status;
    exiting_thread = pthread_self();
    reinterpret_cast<void (*)()>(handler)();
  };
  on_exit(run, reinterpret_cast<void*>(handler));
}

}  // namespace

void OnExit(void (*handler)()) {
  Register(handler);
  // The latest handler runs first, and a running call may yet construct a static. exit() begins by
  // destroying its thread's thread-locals, which is the last chance to get ahead of that static.
  thread_local const struct Again {
    ~Again() { Register(handler); }
    void (*handler)();
  } again{handler};
}

void GuardDestructors() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&stopped, 0, 0);
    struct sigaction action{};
    action.sa_handler = [](int) { AbandonCurrentWork(); };
    // The handler never returns, so the signal would stay blocked.
    action.sa_flags = SA_NODEFER;
    for (int number : {InterruptSignal(), SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
      sigaction(number, &action, nullptr);
    }
    std::set_terminate(AbandonCurrentWork);
    std::thread(WatchForHangs).detach();
  });
}

void StoppableThread::Stop() const {
  timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  if (pthread_kill(id_, InterruptSignal()) == 0) sem_timedwait(&stopped, &deadline);
}

void StopUnlessExiting() {
  if (pthread_equal(pthread_self(), exiting_thread)) return;
  sem_post(&stopped);
  for (;;) pause();
}

}  // namespace ffi_gen::os
