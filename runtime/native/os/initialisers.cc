#include "initialisers.h"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "symbols.h"

// Exported, since a process can hold several copies of the addon, and libraries call only the
// first.
extern "C" [[gnu::visibility("default")]] const ffi_gen::os::InitialiserHook**
ffi_gen_initialiser_hook_v1() {
  thread_local const ffi_gen::os::InitialiserHook* hook = nullptr;
  return &hook;
}

extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  const ffi_gen::os::InitialiserHook* hook = *ffi_gen_initialiser_hook_v1();
  if (hook) (*hook)(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
}

namespace ffi_gen::os {
namespace {

// glibc passes these to every initialiser, and the runtimes of Go and Rust read them.
int argument_count;
char** arguments;

[[gnu::constructor]] void KeepArguments(int count, char** values) {
  argument_count = count;
  arguments = values;
}

const InitialiserHook*& CurrentHook() {
  static auto* const find_hook = [] {
    Dl_info addon;
    dladdr(&argument_count, &addon);
    FindLoadedLibrary(addon.dli_fname, /*global=*/true);
    return reinterpret_cast<decltype(&ffi_gen_initialiser_hook_v1)>(
        FindGlobalSymbol("ffi_gen_initialiser_hook_v1"));
  }();
  return *find_hook();
}

// Gives the number of functions that the array had.
size_t EmptyArray(const LoadedObject& object, ElfW(Sxword) size_tag) {
  ElfW(Dyn)* size = object.Entry(size_tag);
  const size_t count = size ? size->d_un.d_val / sizeof(void*) : 0;
  return count > 0 && object.Write(&size->d_un.d_val, 0) ? count : 0;
}

}  // namespace

HookScope::HookScope(const InitialiserHook* hook) : previous_(std::exchange(CurrentHook(), hook)) {}

HookScope::~HookScope() { CurrentHook() = previous_; }

std::function<void()> TakeInitialisers(const LoadedObject& object) {
  using Initialiser = void (*)(int, char**, char**);
  const Initialiser* functions = object.Table<Initialiser>(DT_INIT_ARRAY);
  return [functions, count = EmptyArray(object, DT_INIT_ARRAYSZ)] {
    // What they open by themselves is left to the loader.
    HookScope no_hook(nullptr);
    for (size_t i = 0; i < count; ++i) functions[i](argument_count, arguments, environ);
  };
}

void DropFinalisers(const LoadedObject& object) { EmptyArray(object, DT_FINI_ARRAYSZ); }

}  // namespace ffi_gen::os
