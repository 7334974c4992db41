#include "thread_waits.h"

#include <dirent.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace ffi_gen::os {
namespace {

bool IsOurThread(ThreadId thread) {
  return thread > 0 && syscall(SYS_tgkill, getpid(), thread, /*signal=*/0) == 0;
}

std::chrono::nanoseconds CpuTimeOf(ThreadId thread) {
  // The kernel's encoding of a thread's scheduler clock, which pthread_getcpuclockid also uses.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6);
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

ThreadId OwnerOfMutex(uint64_t address) {
  // Through the kernel, since the mutex may be gone by now.
  pthread_mutex_t mutex;
  iovec local{&mutex, sizeof(mutex)}, remote{reinterpret_cast<void*>(address), sizeof(mutex)};
  if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) != sizeof(mutex)) return 0;
  return mutex.__data.__nusers > 0 ? mutex.__data.__owner : 0;
}

// Another process may wake a futex there.
bool IsInSharedMemory(uint64_t address) {
  FILE* maps = std::fopen("/proc/self/maps", "re");
  if (!maps) return false;
  uint64_t start, end;
  char permissions[5];
  bool is_shared = false;
  while (std::fscanf(maps, "%" SCNx64 "-%" SCNx64 " %4s%*[^\n]", &start, &end, permissions) == 3) {
    if (address >= start && address < end) is_shared = permissions[3] == 's';
  }
  std::fclose(maps);
  return is_shared;
}

// Recognises glibc's pthread_join and pthread_mutex_lock by how they call futex(2).
ThreadId AwaitedThread(uint64_t address, uint64_t operation, uint64_t value) {
  constexpr uint64_t kContendedMutex = 2;
  ThreadId thread = 0;
  if (!(operation & FUTEX_PRIVATE_FLAG)) thread = static_cast<ThreadId>(value);
  if (operation == FUTEX_WAIT_PRIVATE && value == kContendedMutex) thread = OwnerOfMutex(address);
  return IsOurThread(thread) ? thread : 0;
}

FILE* OpenSystemCallOf(ThreadId thread) {
  return std::fopen(("/proc/self/task/" + std::to_string(thread) + "/syscall").c_str(), "re");
}

// An emulator shows its host's numbers. A thread that reads its own entry must find `read`.
bool ShowsOurSystemCalls() {
  FILE* file = OpenSystemCallOf(CurrentThreadId());
  if (!file) return false;
  long number;
  const bool is_read = std::fscanf(file, "%ld", &number) == 1 && number == SYS_read;
  std::fclose(file);
  return is_read;
}

}  // namespace

ThreadId CurrentThreadId() { return syscall(SYS_gettid); }

std::vector<ThreadId> ListThreads() {
  std::vector<ThreadId> threads;
  DIR* folder = opendir("/proc/self/task");
  if (!folder) return threads;
  while (const dirent* entry = readdir(folder)) {
    if (ThreadId thread = std::atoi(entry->d_name)) threads.push_back(thread);
  }
  closedir(folder);
  return threads;
}

std::optional<ThreadWait> WaitOf(ThreadId thread) {
  FILE* file = ShowsOurSystemCalls() ? OpenSystemCallOf(thread) : nullptr;
  if (!file) return std::nullopt;
  // The system call's number and arguments, or the word "running".
  long number;
  uint64_t address, operation, value, timeout;
  const int count = std::fscanf(file, "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64, &number,
                                &address, &operation, &value, &timeout);
  std::fclose(file);
  if (count == EOF) return std::nullopt;
  if (count != 5 || number != SYS_futex || timeout != 0) return ThreadWait{};
  const int command = operation & FUTEX_CMD_MASK;
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return ThreadWait{};
  if (!(operation & FUTEX_PRIVATE_FLAG) && IsInSharedMemory(address)) return ThreadWait{};
  return ThreadWait{true, AwaitedThread(address, operation, value), CpuTimeOf(thread)};
}

}  // namespace ffi_gen::os
