#include "loaded_object.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace ffi_gen::os {
namespace {

// The relocations that store a symbol's address plus the addend.
bool StoresAddress(ElfW(Word) type) {
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#elif defined(__aarch64__)
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#else
#error "The addon supports x86-64 and AArch64."
#endif
}

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : path_(info.dlpi_name),
      base_(info.dlpi_addr),
      segments_(info.dlpi_phdr),
      segment_count_(info.dlpi_phnum) {}

std::vector<LoadedObject> LoadedObject::All() {
  std::vector<LoadedObject> all;
  auto add = [](dl_phdr_info* info, size_t, void* list) {
    static_cast<std::vector<LoadedObject>*>(list)->push_back(LoadedObject(*info));
    return 0;
  };
  dl_iterate_phdr(add, &all);
  for (LoadedObject& object : all) {
    for (size_t i = 0; i < object.segment_count_; ++i) {
      const ElfW(Phdr)& segment = object.segments_[i];
      object.span_ = std::max<uintptr_t>(object.span_, segment.p_vaddr + segment.p_memsz);
      if (segment.p_type != PT_DYNAMIC) continue;
      object.dynamic_ = reinterpret_cast<ElfW(Dyn)*>(object.base_ + segment.p_vaddr);
    }
  }
  return all;
}

LoadedObject LoadedObject::Of(void* handle) {
  link_map* map;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  return *ObjectAt(All(), reinterpret_cast<uintptr_t>(map->l_ld));
}

const ElfW(Phdr) * LoadedObject::SegmentAt(uintptr_t address, ElfW(Word) type) const {
  for (const ElfW(Phdr)* segment = segments_; segment != segments_ + segment_count_; ++segment) {
    if (segment->p_type == type && address - base_ - segment->p_vaddr < segment->p_memsz) {
      return segment;
    }
  }
  return nullptr;
}

ElfW(Dyn) * LoadedObject::Entry(ElfW(Sxword) tag) const {
  for (ElfW(Dyn)* entry = dynamic_; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return nullptr;
}

bool LoadedObject::IsNamed(const std::string& name) const {
  const ElfW(Dyn)* soname = Entry(DT_SONAME);
  if (soname && name == Table<char>(DT_STRTAB) + soname->d_un.d_val) return true;
  return name == path_ || name == path_.substr(path_.rfind('/') + 1);
}

std::vector<LoadedObject> LoadedObject::WithDependencies(
    const std::vector<LoadedObject>& all) const {
  std::vector<LoadedObject> found{*this};
  for (size_t next = 0; next < found.size(); ++next) {
    const char* strings = found[next].Table<char>(DT_STRTAB);
    for (const ElfW(Dyn)* entry = found[next].dynamic_; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      const std::string name = strings + entry->d_un.d_val;
      auto needed = std::find_if(all.begin(), all.end(),
                                 [&](const LoadedObject& each) { return each.IsNamed(name); });
      if (needed != all.end() && std::count(found.begin(), found.end(), *needed) == 0) {
        found.push_back(*needed);
      }
    }
  }
  return found;
}

void LoadedObject::ForEachReference(const std::function<void(const Reference&)>& visit) const {
  const char* strings = Table<char>(DT_STRTAB);
  const auto* symbols = Table<ElfW(Sym)>(DT_SYMTAB);
  for (auto [table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
    const auto* relocations = Table<ElfW(Rela)>(table);
    const size_t count = relocations ? Entry(size)->d_un.d_val / sizeof *relocations : 0;
    for (const auto* each = relocations; each != relocations + count; ++each) {
      if (!StoresAddress(ELF64_R_TYPE(each->r_info))) continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(each->r_info)];
      visit({strings + symbol.st_name, symbol, reinterpret_cast<uintptr_t*>(base_ + each->r_offset),
             static_cast<uintptr_t>(each->r_addend)});
    }
  }
}

bool LoadedObject::Write(uintptr_t* slot, uintptr_t value) const {
  const auto address = reinterpret_cast<uintptr_t>(slot);
  if (!(SegmentAt(address, PT_LOAD)->p_flags & PF_W)) return false;
  const uintptr_t page_size = getpagesize();
  const uintptr_t page = address & -page_size;
  // The loader protects the pages that end inside this segment.
  const bool is_protected = SegmentAt(page + page_size - 1, PT_GNU_RELRO);
  auto protect = [&](int access) {
    return !is_protected || mprotect(reinterpret_cast<void*>(page), page_size, access) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return false;
  *slot = value;
  protect(PROT_READ);
  return true;
}

const LoadedObject* ObjectAt(const std::vector<LoadedObject>& objects, uintptr_t address) {
  for (const LoadedObject& object : objects) {
    if (object.Contains(address)) return &object;
  }
  return nullptr;
}

}  // namespace ffi_gen::os
