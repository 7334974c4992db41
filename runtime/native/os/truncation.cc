#include "truncation.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <set>
#include <vector>

#include "symbols.h"

namespace ffi_gen::os {
namespace {

// A file that is unreadable, or not ELF, has no segments here. The loader rejects it by itself.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path)
      : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    ElfW(Ehdr) header;
    if (!Read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
    if (header.e_phentsize != sizeof(ElfW(Phdr))) return;
    const size_t size = lseek(file_, 0, SEEK_END);
    for (size_t i = 0; i < header.e_phnum && !is_truncated_; ++i) {
      ElfW(Phdr)& segment = segments_.emplace_back();
      is_truncated_ = !Read(header.e_phoff + i * sizeof segment, segment) ||
                      (segment.p_type == PT_LOAD &&
                       (segment.p_offset > size || segment.p_filesz > size - segment.p_offset));
    }
  }
  ElfFile(const ElfFile&) = delete;
  ~ElfFile() { close(file_); }

  bool is_truncated() const { return is_truncated_; }

  // The strings of the dynamic section's entries with this tag.
  std::vector<std::string> Strings(ElfW(Sxword) tag) const {
    std::vector<std::string> strings;
    for (uintptr_t table : Values(DT_STRTAB)) {
      for (uintptr_t index : Values(tag)) {
        char text[PATH_MAX + 1] = {};
        if (pread(file_, text, PATH_MAX, OffsetOf(table + index)) > 0) strings.push_back(text);
      }
    }
    return strings;
  }

 private:
  template <typename Record>
  bool Read(size_t offset, Record& record) const {
    return pread(file_, &record, sizeof record, offset) == sizeof record;
  }

  off_t OffsetOf(uintptr_t address) const {
    for (const ElfW(Phdr) & segment : segments_) {
      const uintptr_t inside = address - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && inside < segment.p_filesz) return segment.p_offset + inside;
    }
    return -1;
  }

  std::vector<uintptr_t> Values(ElfW(Sxword) tag) const {
    constexpr size_t kMostEntries = 512;
    std::vector<uintptr_t> values;
    for (const ElfW(Phdr) & segment : segments_) {
      ElfW(Dyn) entries[kMostEntries + 1] = {};
      if (segment.p_type != PT_DYNAMIC) continue;
      if (pread(file_, entries, kMostEntries * sizeof *entries, segment.p_offset) < 0) continue;
      for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) values.push_back(entry->d_un.d_val);
      }
    }
    return values;
  }

  int file_;
  bool is_truncated_ = false;
  std::vector<ElfW(Phdr)> segments_;
};

// Where the loader looks for the dependencies of the file at `path`, before the system's folders.
std::vector<std::string> SearchFolders(const std::string& path, const ElfFile& file) {
  std::vector<std::string> lists = file.Strings(DT_RPATH);
  if (const char* list = std::getenv("LD_LIBRARY_PATH")) lists.push_back(list);
  for (const std::string& list : file.Strings(DT_RUNPATH)) lists.push_back(list);
  std::vector<std::string> folders;
  for (const std::string& list : lists) {
    for (size_t start = 0, end; start < list.size(); start = end + 1) {
      end = std::min(list.find(':', start), list.size());
      std::string& folder = folders.emplace_back(list.substr(start, end - start));
      for (std::string origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (folder.rfind(origin, 0) == 0)
          folder.replace(0, origin.size(), path, 0, path.rfind('/'));
      }
    }
  }
  return folders;
}

}  // namespace

std::string FindTruncatedFile(const std::string& path) {
  std::vector<std::string> paths{path};
  std::set<std::string> seen;
  for (size_t next = 0; next < paths.size(); ++next) {
    const std::string current = paths[next];
    const ElfFile file(current);
    if (file.is_truncated()) return current;
    for (const std::string& name : file.Strings(DT_NEEDED)) {
      if (!seen.insert(name).second || FindLoadedLibrary(name)) continue;
      const bool is_path = name.find('/') != std::string::npos;
      if (is_path) paths.push_back(name);
      for (const std::string& folder : SearchFolders(current, file)) {
        if (is_path || access((folder + "/" + name).c_str(), F_OK) != 0) continue;
        paths.push_back(folder + "/" + name);
        break;
      }
    }
  }
  return "";
}

}  // namespace ffi_gen::os
