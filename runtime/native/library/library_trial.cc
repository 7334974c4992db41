#include "library_trial.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "../tvm_ffi.h"

namespace ffi_gen {
namespace {

// Empty for what is no regular file, or cannot be read.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
      void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
      if (start != MAP_FAILED) bytes_ = {static_cast<char*>(start), size_t(status.st_size)};
    }
    close(file);
  }
  MappedFile(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }

  size_t size() const { return bytes_.size(); }

  bool Mentions(std::string_view text) const {
    return !bytes_.empty() && memmem(bytes_.data(), bytes_.size(), text.data(), text.size());
  }

  // The loader maps segments without asking whether the file holds them, and dies of SIGBUS.
  bool IsCutShort() const {
    ElfW(Ehdr) header;
    if (!Read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
    if (header.e_phentsize != sizeof(ElfW(Phdr))) return false;
    for (size_t index = 0; index < header.e_phnum; ++index) {
      ElfW(Phdr) segment;
      if (!Read(header.e_phoff + index * sizeof segment, segment)) return true;
      if (segment.p_type == PT_LOAD && !Holds(segment.p_offset, segment.p_filesz)) return true;
    }
    return false;
  }

 private:
  bool Holds(size_t offset, size_t count) const {
    return offset <= size() && count <= size() - offset;
  }

  template <typename Record>
  bool Read(size_t offset, Record& record) const {
    if (!Holds(offset, sizeof record)) return false;
    std::memcpy(&record, bytes_.data() + offset, sizeof record);
    return true;
  }

  std::string_view bytes_;
};

// Writes a NUL before each file, by which the parent tells how far it came.
[[noreturn]] void OpenAsChild(const std::vector<std::string>& paths, int output) {
  constexpr unsigned kPatienceSeconds = 20;
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  for (int number : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM}) signal(number, SIG_DFL);
  rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(kPatienceSeconds);
  // An initialiser that calls exit() would end the host just as well.
  atexit(abort);
  for (const std::string& path : paths) {
    if (write(output, "", 1) != 1 || !dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL)) break;
  }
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
// safely. So a forked copy of the process, with the same registry, opens the libraries first.
void OpenOnTrial(const std::vector<std::string>& paths) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  pid_t child = fork();
  if (child == 0) OpenAsChild(paths, ends[1]);
  close(ends[1]);
  const std::string output = ReadToEnd(ends[0]);
  close(ends[0]);
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  // A child that hangs may have inherited a held lock, which says nothing of the library.
  if (!WIFSIGNALED(status) || WTERMSIG(status) == SIGALRM) return;
  const size_t begun = std::count(output.begin(), output.end(), '\0');
  const std::string& path = paths[std::clamp<size_t>(begun, 1, paths.size()) - 1];
  throw Failure{"LibraryError", "Opening " + path + " would end the process (" +
                                    strsignal(WTERMSIG(status)) +
                                    "). It may be damaged, or register names again, as a second "
                                    "copy of a library or a second copy of libtvm_ffi does. " +
                                    CauseIn(output.substr(output.rfind('\0') + 1))};
}

}  // namespace

size_t CheckSafeToOpen(const std::vector<std::string>& paths, bool are_first) {
  // A trial doubles the time to open. A large file is spared it when it can clash with nothing,
  // and so are the files before it. Those after it get theirs once it is open.
  constexpr size_t kLarge = 8 << 20;
  size_t spared = 0;
  bool has_new = false, may_clash = false;
  for (size_t index = 0; index < paths.size(); ++index) {
    const std::string& path = paths[index];
    if (void* loaded = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
      dlclose(loaded);
      continue;
    }
    const MappedFile file(path);
    if (file.IsCutShort()) {
      throw Failure{"LibraryError", "Cannot open " + path + ": the file is cut short."};
    }
    has_new = true;
    if (file.size() >= kLarge) spared = index + 1;
    may_clash = may_clash || (!are_first && (file.Mentions("TVMFFIFunctionSetGlobal") ||
                                             file.Mentions("TVMFFITypeRegister")));
  }
  if (spared > 0 && !may_clash) return spared;
  if (has_new) OpenOnTrial(paths);
  return paths.size();
}

}  // namespace ffi_gen
