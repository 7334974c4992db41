#include "threads.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ffi_gen::os {

bool IsMainThread() { return syscall(SYS_gettid) == getpid(); }

ThreadCpuClock::ThreadCpuClock() { pthread_getcpuclockid(pthread_self(), &id_); }

std::chrono::nanoseconds ThreadCpuClock::Now() const {
  timespec time{};
  clock_gettime(id_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace ffi_gen::os
