// Opening kernel libraries.
#include <map>

#include "../builtins.h"
#include "../os/loader.h"
#include "../os/symbols.h"
#include "registrations.h"

namespace ffi_gen {
namespace {

// By library. They stay for ever: results and registrations outlive them.
std::map<void*, Value>& Modules() {
  static auto* modules = new std::map<void*, Value>;
  return *modules;
}

void RejectSecondRuntime(void* library) {
  void* theirs = os::FindSymbol(library, "TVMFFIFunctionGetGlobal");
  if (!theirs || theirs == reinterpret_cast<void*>(tvm.FunctionGetGlobal)) return;
  throw os::LoadError(
      "it brings a second copy of libtvm_ffi, with its own registry and streams. Link it against "
      "the shared libtvm_ffi.so.");
}

void* LoadKernelLibrary(const std::string& path, bool global, const std::vector<void*>& earlier) {
  auto initialise = [](void* library, bool is_rebuilt, const std::function<void()>& run) {
    RejectSecondRuntime(library);
    RunInitialisers(run, is_rebuilt);
  };
  try {
    return os::LoadLibrary({path, global, earlier, tvm.library, QuietRegistrars(), initialise});
  } catch (const os::LoadError& error) {
    throw Failure{"LibraryError", "Cannot open " + path + ": " + error.what()};
  }
}

Value ModuleOf(void* library, const std::string& path) {
  // Loading twice would overwrite the library's context pointer.
  Value& module = Modules()[library];
  if (module->tag != kNone) return module;
  try {
    module = Invoke(tvm.load_library, {*MakeString(os::LoadedName(library)), *MakeString("so")});
    return module;
  } catch (const AlreadyRaised&) {
    const std::string reason(TextOf(CellOf<ErrorCell>(TakeRaised()->object).message));
    throw Failure{"LibraryError", "Cannot open " + path + ": " + reason};
  }
}

// In order. The symbols of all but the last are offered to later ones.
Value OpenLibraries(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  const SequenceCell& paths = CellOf<SequenceCell>(args[0].object);
  std::vector<void*> libraries;
  std::vector<Value> modules;
  for (int64_t i = 0; i < paths.size; ++i) {
    const std::string path(TextOf(paths.data[i]));
    libraries.push_back(LoadKernelLibrary(path, /*global=*/i + 1 < paths.size, libraries));
    modules.push_back(ModuleOf(libraries.back(), path));
  }
  return MakeArray(modules);
}

// The JSON table that `ffi-gen build` compiled into a module's library, or None.
Value InterfaceChecksums(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  for (const auto& [library, module] : Modules()) {
    if (module->object != args[0].object) continue;
    void* table = os::FindOwnSymbol(library, "ffi_gen_checksums_v1");
    if (table) return MakeString(static_cast<const char*>(table));
  }
  return {};
}

}  // namespace

void AddLibraryBuiltins(Builtins& builtins) {
  builtins.insert({
      {"openLibraries", {OpenLibraries, "load(paths): permanentHandles"}},
      {"interfaceChecksums", {InterfaceChecksums, "load(module): any"}},
  });
}

}  // namespace ffi_gen
