#include "exit_guard.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "threads.h"

namespace ffi_gen::os {
namespace {

constexpr std::chrono::seconds kIdleLimit{1};
constexpr int kMostPeriods = 10;
constexpr int kMostAbandoned = 16;

// Set before any of this file's signal handlers is.
int exit_status;
pthread_t exiting_thread;
const ThreadCpuClock* exiting_clock;
sem_t stopped;
std::atomic<int> abandoned{0};

int InterruptSignal() { return SIGRTMAX - 1; }

// exit() marks each handler as done before it calls it, so a nested exit() goes on with the next,
// and flushes the C streams at the end.
[[noreturn]] void AbandonCurrentWork() {
  StopUnlessExiting();
  if (++abandoned > kMostAbandoned) _exit(exit_status);
  std::exit(exit_status);
}

void Watch() {
  for (int periods = 0, seen = 0;;) {
    const std::chrono::nanoseconds before = exiting_clock->Now();
    std::this_thread::sleep_for(kIdleLimit);
    periods = std::exchange(seen, abandoned) == abandoned ? periods + 1 : 1;
    if (periods > 2 * kMostPeriods) _exit(exit_status);
    if (exiting_clock->Now() == before || periods == kMostPeriods) {
      pthread_kill(exiting_thread, InterruptSignal());
    }
  }
}

}  // namespace

void OnExit(void (*handler)()) {
  auto run = [](int status, void* handler) {
    if (!exiting_clock) {
      exit_status = status;
      exiting_thread = pthread_self();
      exiting_clock = new ThreadCpuClock;
    }
    reinterpret_cast<void (*)()>(handler)();
  };
  on_exit(run, reinterpret_cast<void*>(handler));
}

void GuardDestructors() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&stopped, 0, 0);
    struct sigaction action{};
    action.sa_handler = [](int) { AbandonCurrentWork(); };
    // The handler never returns, so the signal would stay blocked.
    action.sa_flags = SA_NODEFER;
    for (int number : {InterruptSignal(), SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
      sigaction(number, &action, nullptr);
    }
    std::set_terminate(AbandonCurrentWork);
    std::thread(Watch).detach();
  });
}

void SurviveBrokenDestructors() { OnExit(GuardDestructors); }

void StoppableThread::Stop() const {
  timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += kIdleLimit.count();
  if (pthread_kill(id_, InterruptSignal()) == 0) sem_timedwait(&stopped, &deadline);
}

void StopUnlessExiting() {
  if (pthread_equal(pthread_self(), exiting_thread)) return;
  sem_post(&stopped);
  for (;;) pause();
}

}  // namespace ffi_gen::os
