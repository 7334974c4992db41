// Opening a kernel library without letting it end the process.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>

#include "builtins.h"

namespace ffi_gen {
namespace {

// A trial doubles the time to open. A large library is spared it while nothing else is open,
// since then it can clash with no other.
bool NeedsTrial(const std::string& path, bool is_first) {
  constexpr off_t kLarge = 8 << 20;
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (status.st_size < kLarge) return true;
  if (is_first) return false;
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* content = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (content == MAP_FAILED) return true;
  auto mentions = [&](std::string_view symbol) {
    return memmem(content, status.st_size, symbol.data(), symbol.size());
  };
  bool registers = mentions("TVMFFIFunctionSetGlobal") || mentions("TVMFFITypeRegister");
  munmap(content, status.st_size);
  return registers;
}

[[noreturn]] void OpenAsChild(const std::string& path, int output) {
  constexpr unsigned kPatienceSeconds = 20;
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  for (int number : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM}) signal(number, SIG_DFL);
  rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(kPatienceSeconds);
  // An initialiser that calls exit() would end the host just as well.
  atexit(abort);
  dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  _exit(0);
}

std::string ReadToEnd(int file) {
  std::string text;
  char buffer[4096];
  for (ssize_t size; (size = read(file, buffer, sizeof buffer)) != 0;) {
    if (size > 0) {
      text.append(buffer, size);
    } else if (errno != EINTR) {
      break;
    }
  }
  return text;
}

// The line of a dying library's output that names the cause.
std::string CauseIn(const std::string& output) {
  size_t at = output.find("Error: ");
  if (at == std::string::npos) at = output.find("already registered");
  if (at == std::string::npos) return output.substr(0, 1000);
  size_t start = output.rfind('\n', at) + 1;
  return output.substr(start, output.find('\n', at) - start);
}

// A name that is registered twice throws inside a static initialiser, which nothing can catch
// safely. So a forked copy of the process, with the same registry, opens the library first.
void OpenOnTrial(const std::string& path) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  pid_t child = fork();
  if (child == 0) OpenAsChild(path, ends[1]);
  close(ends[1]);
  std::string output = ReadToEnd(ends[0]);
  close(ends[0]);
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  // A child that hangs may have inherited a held lock, which says nothing of the library.
  if (!WIFSIGNALED(status) || WTERMSIG(status) == SIGALRM) return;
  throw Failure{"LibraryError", "Opening " + path + " would end the process (" +
                                    strsignal(WTERMSIG(status)) +
                                    "). It may be damaged, or register names again, as a second "
                                    "copy of a library or a second copy of libtvm_ffi does. " +
                                    CauseIn(output)};
}

void* OpenChecked(const std::string& path, int visibility, bool is_first) {
  // RTLD_NOW, since a symbol that is found missing at its first use ends the process.
  const int flags = RTLD_NOW | RTLD_NODELETE | visibility;
  if (void* loaded = dlopen(path.c_str(), flags | RTLD_NOLOAD)) return loaded;
  if (NeedsTrial(path, is_first)) OpenOnTrial(path);
  void* library = OpenKeepingSignals(path, flags);
  if (!library) throw Failure{"LibraryError", "Cannot open " + path + ": " + dlerror()};
  return library;
}

// `earlierFiles` counts those of the same SDK, which are built to go together.
// Modules stay for ever: results and registrations outlive them.
Value OpenLibrary(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  static auto* modules = new std::map<void*, Value>;
  const std::string path(TextOf(args[0]));
  if (access(path.c_str(), F_OK) != 0) {
    throw Failure{"LibraryError", "Cannot open " + path + ": there is no such file."};
  }
  const int64_t earlier_files = args[1].integer;
  const bool is_first = static_cast<int64_t>(modules->size()) <= earlier_files;
  const bool is_dependency = args[2].integer;
  void* library = OpenChecked(path, is_dependency ? RTLD_GLOBAL : RTLD_LOCAL, is_first);
  void* their_runtime = dlsym(library, "TVMFFIFunctionGetGlobal");
  if (their_runtime && their_runtime != reinterpret_cast<void*>(tvm.FunctionGetGlobal)) {
    throw Failure{"LibraryError",
                  path +
                      " brings a second copy of libtvm_ffi, with its own registry and streams. "
                      "Link it against the shared libtvm_ffi.so."};
  }
  // Loading twice would overwrite the library's context pointer. The loader is named directly
  // because ffi.ModuleLoadFromFile would choose by the last extension, and fail on ".so.1".
  Value& module = (*modules)[library];
  if (module->tag == kNone) {
    module =
        Invoke(FindGlobal("ffi.Module.load_from_file.so")->object, {args[0], *MakeString("so")});
  }
  return module;
}

}  // namespace

void AddLibraryBuiltins(Builtins& builtins) {
  builtins.insert(
      {"openLibrary",
       {OpenLibrary,
        "load(path: cString, earlierFiles: int32, isDependency: bool): permanentHandle"}});
}

}  // namespace ffi_gen
