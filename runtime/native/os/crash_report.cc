#include "crash_report.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <utility>

#include "loaded_object.h"

// What runs in the handler allocates nothing: the crash may be inside malloc.
namespace ffi_gen::os {
namespace {

struct FatalSignal {
  int number;
  const char* name;
  struct sigaction previous;
};

FatalSignal fatal_signals[] = {{SIGSEGV, "SIGSEGV (segmentation fault)", {}},
                               {SIGBUS, "SIGBUS (bus error)", {}},
                               {SIGILL, "SIGILL (illegal instruction)", {}},
                               {SIGFPE, "SIGFPE (arithmetic error)", {}},
                               // What __builtin_trap raises on Arm.
                               {SIGTRAP, "SIGTRAP (trap)", {}},
                               {SIGABRT, "SIGABRT (abort)", {}}};

struct WatchedObject {
  LoadedObject object;
  const WatchedObject* next;
};

std::atomic<const WatchedObject*> watched_objects{nullptr};
const char* (*name_running_function)();
// Prepared ahead, since building it allocates.
posix_spawn_file_actions_t output_to_stderr;
thread_local const CrashContext* crash_context = nullptr;

template <typename... Values>
void Print(const char* format, Values... values) {
  char line[1024];
  std::snprintf(line, sizeof line, format, values...);
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, line, std::strlen(line));
}

bool IsWatched(void* address) {
  for (const WatchedObject* each = watched_objects; each; each = each->next) {
    if (each->object.Contains(reinterpret_cast<uintptr_t>(address))) return true;
  }
  return false;
}

// Only binutils' addr2line knows lines, and the names of functions that are not exported.
// Not vfork: AddressSanitizer's crashes on a signal stack.
bool PrintSourceLine(const char* file, const char* offset) {
  const char* words[] = {"addr2line", "-Cfpi", "-e", file, offset, nullptr};
  pid_t child;
  if (posix_spawnp(&child, words[0], &output_to_stderr, nullptr, const_cast<char**>(words),
                   environ))
    return false;
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

void PrintFrames(void** frames, int count) {
  constexpr int kMostFrames = 32;
  Dl_info addon;
  dladdr(fatal_signals, &addon);
  bool is_in_callee = false;
  for (int i = 0; i < std::min(count, kMostFrames); ++i) {
    // A return address can belong to the line after the call.
    char* address = static_cast<char*>(frames[i]) - (i > 0);
    Dl_info place;
    link_map* object;
    if (!dladdr1(address, &place, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP)) {
      Print("  #%d %p\n", i, address);
      continue;
    }
    // Below the addon's call there is only Node.
    if (is_in_callee && place.dli_fbase == addon.dli_fbase) return;
    is_in_callee = is_in_callee || IsWatched(address);
    char offset[32];
    std::snprintf(offset, sizeof offset, "%#zx",
                  reinterpret_cast<uintptr_t>(address) - object->l_addr);
    const char* slash = std::strrchr(place.dli_fname, '/');
    Print("  #%d %s+%s ", i, slash ? slash + 1 : place.dli_fname, offset);
    if (!PrintSourceLine(place.dli_fname, offset)) Print("%s\n", place.dli_sname ?: "");
  }
}

// After a call through a bad pointer, the unwinder has to start from the caller. Gives the address
// that it will start from.
void* StartOfBacktrace(const siginfo_t& info, mcontext_t& registers) {
#if defined(__x86_64__)
  auto& pc = registers.gregs[REG_RIP];
  if (info.si_signo == SIGSEGV && info.si_addr == reinterpret_cast<void*>(pc)) {
    pc = *reinterpret_cast<greg_t*>(registers.gregs[REG_RSP]) - 1;
    registers.gregs[REG_RSP] += sizeof pc;
  }
#else
  auto& pc = registers.pc;
  if (info.si_signo == SIGSEGV && info.si_addr == reinterpret_cast<void*>(pc)) {
    pc = registers.regs[30] - 1;
  }
#endif
  return reinterpret_cast<void*>(pc);
}

void Report(const FatalSignal& fatal, const siginfo_t& info, mcontext_t& registers) {
  const mcontext_t original = registers;
  void* start = StartOfBacktrace(info, registers);
  void* frames[64];
  void** end = frames + backtrace(frames, std::size(frames));
  registers = original;
  void** first = std::find(frames, end, start);
  const char* name = crash_context ? crash_context->name : name_running_function();
  if (!name && std::none_of(first, end, IsWatched)) return;
  // One report, also when many threads of a parallel loop crash at once.
  static std::atomic_flag is_reporting = ATOMIC_FLAG_INIT;
  if (is_reporting.test_and_set()) sleep(60);
  Print("\nffi-gen: %s in %s%s", fatal.name, crash_context ? crash_context->prefix : "",
        name ?: "a library, outside a call");
  if (fatal.number == SIGSEGV && info.si_code > 0) {
    Print(", at address %#zx", reinterpret_cast<uintptr_t>(info.si_addr));
  }
  Print("\n%s\n", "Native backtrace:");
  PrintFrames(first, end - first);
}

// qemu shows no pending SIGSEGV, so the default action counts too.
bool WillEndProcess(int number) {
  sigset_t pending;
  struct sigaction current;
  return (sigpending(&pending) == 0 && sigismember(&pending, number) == 1) ||
         (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL);
}

// The earlier handler goes first. Node's either resumes a WebAssembly trap, or restores the default
// action and raises the signal again, which stays pending until this handler returns.
void OnFatalSignal(int number, siginfo_t* info, void* context) {
  const FatalSignal& fatal = *std::find_if(std::begin(fatal_signals), std::end(fatal_signals),
                                           [&](auto& each) { return each.number == number; });
  const struct sigaction& previous = fatal.previous;
  struct sigaction ours;
  sigaction(number, nullptr, &ours);
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    raise(number);
  } else if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(number, info, context);
  } else {
    previous.sa_handler(number);
  }
  if (!WillEndProcess(number)) return;
  // Another thread that crashes now must not end the process before the report is out.
  sigaction(number, &ours, nullptr);
  Report(fatal, *info, static_cast<ucontext_t*>(context)->uc_mcontext);
  signal(number, SIG_DFL);
}

class SignalStack {
 public:
  SignalStack() {
    stack_t current;
    if (sigaltstack(nullptr, &current) != 0 || !(current.ss_flags & SS_DISABLE)) return;
    memory_ = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const stack_t stack{memory_, 0, kSize};
    if (memory_ != MAP_FAILED) sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (memory_ != MAP_FAILED && sigaltstack(&none, nullptr) == 0) munmap(memory_, kSize);
  }

 private:
  static constexpr size_t kSize = 256 << 10;
  void* memory_ = MAP_FAILED;
};

}  // namespace

void InstallCrashReport(const char* (*running_function)()) {
  name_running_function = running_function;
  // The first backtrace loads the unwinder, which allocates.
  void* frame;
  backtrace(&frame, 1);
  posix_spawn_file_actions_init(&output_to_stderr);
  posix_spawn_file_actions_adddup2(&output_to_stderr, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&output_to_stderr, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  struct sigaction action{};
  action.sa_sigaction = OnFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // A fault inside the report then ends the process at once.
  for (const FatalSignal& fatal : fatal_signals) sigaddset(&action.sa_mask, fatal.number);
  for (FatalSignal& fatal : fatal_signals) sigaction(fatal.number, &action, &fatal.previous);
}

void PrepareThreadForCrashReport() { thread_local SignalStack stack; }

void ReportCrashesIn(const LoadedObject& object) {
  watched_objects = new WatchedObject{object, watched_objects};
}

CrashContext::CrashContext(const char* prefix, const char* name)
    : prefix(prefix), name(name), previous_(std::exchange(crash_context, this)) {}

CrashContext::~CrashContext() { crash_context = previous_; }

}  // namespace ffi_gen::os
