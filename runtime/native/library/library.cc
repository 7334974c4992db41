// Opening kernel libraries.
#include <dlfcn.h>
#include <unistd.h>

#include <map>

#include "../builtins.h"
#include "../os/symbols.h"
#include "library_trial.h"

namespace ffi_gen {
namespace {

// They stay for ever: results and registrations outlive them.
using Modules = std::map<void*, Value>;

Value OpenLibrary(Modules& modules, const std::string& path, int visibility) {
  // RTLD_NOW, since a symbol that is found missing at its first use ends the process.
  void* library = os::OpenLibrary(path, visibility == RTLD_GLOBAL);
  if (!library) throw Failure{"LibraryError", "Cannot open " + path + ": " + dlerror()};
  void* their_runtime = dlsym(library, "TVMFFIFunctionGetGlobal");
  if (their_runtime && their_runtime != reinterpret_cast<void*>(tvm.FunctionGetGlobal)) {
    throw Failure{"LibraryError",
                  path +
                      " brings a second copy of libtvm_ffi, with its own registry and streams. "
                      "Link it against the shared libtvm_ffi.so."};
  }
  // Loading twice would overwrite the library's context pointer.
  Value& module = modules[library];
  if (module->tag == kNone) {
    module = Invoke(tvm.load_library, {*MakeString(path), *MakeString("so")});
  }
  return module;
}

// In order. The symbols of all but the last are offered to later ones.
Value OpenLibraries(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  static auto* modules = new Modules;
  const SequenceCell& given = CellOf<SequenceCell>(args[0].object);
  std::vector<std::string> paths;
  for (int64_t i = 0; i < given.size; ++i) {
    const std::string& path = paths.emplace_back(TextOf(given.data[i]));
    if (access(path.c_str(), F_OK) != 0) {
      throw Failure{"LibraryError", "Cannot open " + path + ": there is no such file."};
    }
  }
  std::vector<Value> opened;
  for (size_t index = 0, checked = 0; index < paths.size(); ++index) {
    if (index == checked) {
      checked += CheckSafeToOpen({paths.begin() + index, paths.end()}, modules->empty());
    }
    const int visibility = index + 1 == paths.size() ? RTLD_LOCAL : RTLD_GLOBAL;
    opened.push_back(OpenLibrary(*modules, paths[index], visibility));
  }
  return MakeArray(opened);
}

}  // namespace

void AddLibraryBuiltins(Builtins& builtins) {
  builtins.insert({"openLibraries", {OpenLibraries, "load(paths): permanentHandles"}});
}

}  // namespace ffi_gen
