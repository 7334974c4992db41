// The ELF objects in this process, as the dynamic loader has mapped them.
#pragma once

#include <link.h>

#include <functional>
#include <string>
#include <vector>

namespace ffi_gen::os {

class LoadedObject {
 public:
  // A place where the loader stored the address of a symbol.
  struct Reference {
    const char* name;
    const ElfW(Sym) & symbol;
    uintptr_t* slot;
    uintptr_t addend;
  };

  // In the order of loading. The host program is first.
  static std::vector<LoadedObject> All();

  // The object that a handle of dlopen stands for.
  static LoadedObject Of(void* handle);

  bool operator==(const LoadedObject& other) const { return dynamic_ == other.dynamic_; }

  const std::string& path() const { return path_; }
  uintptr_t base() const { return base_; }
  bool Contains(uintptr_t address) const {
    return address - base_ < span_ && SegmentAt(address, PT_LOAD);
  }

  // Null if the dynamic section has no such entry.
  ElfW(Dyn) * Entry(ElfW(Sxword) tag) const;

  template <typename T>
  T* Table(ElfW(Sxword) tag) const {
    const ElfW(Dyn)* entry = Entry(tag);
    if (!entry) return nullptr;
    // glibc adds the base to some of these entries, and not to others.
    const uintptr_t address = entry->d_un.d_ptr;
    return reinterpret_cast<T*>(address < base_ ? base_ + address : address);
  }

  // This object and all that it needs, directly or not.
  std::vector<LoadedObject> WithDependencies(const std::vector<LoadedObject>& all) const;

  void ForEachReference(const std::function<void(const Reference&)>& visit) const;

  // Writes to memory that the loader relocated, and has perhaps made read-only since.
  bool Write(uintptr_t* slot, uintptr_t value) const;

 private:
  explicit LoadedObject(const dl_phdr_info& info);
  const ElfW(Phdr) * SegmentAt(uintptr_t address, ElfW(Word) type) const;
  bool IsNamed(const std::string& name) const;

  std::string path_;
  uintptr_t base_;
  const ElfW(Phdr) * segments_;
  size_t segment_count_;
  // From the base to the end of the last segment. It rules most addresses out at once.
  uintptr_t span_ = 0;
  ElfW(Dyn) * dynamic_ = nullptr;
};

// The one of `objects` that holds the address, or null.
const LoadedObject* ObjectAt(const std::vector<LoadedObject>& objects, uintptr_t address);

}  // namespace ffi_gen::os
