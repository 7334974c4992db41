#include "tvm_runtime.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include "../os/loader.h"
#include "../os/symbols.h"
#include "../tvm_ffi.h"

namespace ffi_gen {
namespace {

constexpr char kRuntime[] = "libtvm_runtime.so";

// Function pointers in a kernel library, which TVM-FFI sets to what the runtime has registered.
constexpr const char* kRuntimePointers[] = {
    "__TVMBackendAllocWorkspace", "__TVMBackendParallelLaunch", "__TVMBackendGetFuncFromEnv",
    "__TVMFFIFunctionCall", "__TVMFFIErrorSetRaisedFromCStr"};

std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool Exists(const std::string& path) { return std::ifstream(path).is_open(); }

// `package` is the Python package that is likelier to have the right one.
void LoadRuntime(const std::string& path, const std::string& package, const LoadGlobally& load) {
  const std::string tvm_ffi = FolderOf(os::LoadedName(tvm.library));
  const std::string packages = tvm_ffi + "../../";
  const std::string folders[] = {FolderOf(path), tvm_ffi, packages + package + "/lib/",
                                 packages + (package == "tvm" ? "tilelang" : "tvm") + "/lib/"};
  std::string tried;
  for (const std::string& folder : folders) {
    if (Exists(folder + kRuntime)) return load(folder + kRuntime);
    tried += "\n  " + folder;
  }
  throw os::LoadError(std::string("it needs ") + kRuntime +
                      ". Install the compiler's Python package beside the TVM-FFI in use, or name "
                      "the file with an earlier --lib. Tried:" +
                      tried);
}

// The kinds of the serialised modules: after a size and two lists of words come pairs of strings,
// but for the library itself, which has no content.
std::vector<std::string> EmbeddedKinds(void* library) {
  auto* next = static_cast<const char*>(os::FindOwnSymbol(library, "__tvm_ffi__library_bin"));
  if (!next) return {};
  auto take = [&](size_t item_size) {
    uint64_t count;
    std::memcpy(&count, next, sizeof count);
    next += sizeof count + count * item_size;
    return std::string_view(next - count * item_size, count * item_size);
  };
  take(0);
  const size_t rows = take(sizeof(uint64_t)).size() / sizeof(uint64_t);
  take(sizeof(uint64_t));
  std::vector<std::string> kinds;
  for (size_t module = 1; module < rows; ++module) {
    const std::string_view kind = take(1);
    if (kind == "_lib") continue;
    kinds.emplace_back(kind);
    take(1);
  }
  return kinds;
}

bool HasLoader(const std::string& kind) {
  return FindGlobal("ffi.Module.load_from_bytes." + kind)->tag != kNone;
}

// By a symbol, since the runtime can also be part of a larger library.
bool HasRuntime() {
  return os::FindLoadedLibrary(kRuntime) || os::FindGlobalSymbol("TVMBackendAllocWorkspace");
}

}  // namespace

bool LoadTvmRuntimeAfterError(const std::string& path, const std::string& reason,
                              const LoadGlobally& load) {
  if (reason.find("undefined symbol: TVMBackend") == std::string::npos) return false;
  if (os::FindLoadedLibrary(kRuntime, /*global=*/true)) return true;
  const bool is_tilelang = reason.find("TVMBackendGetFuncFromEnv") != std::string::npos;
  LoadRuntime(path, is_tilelang ? "tilelang" : "tvm", load);
  return true;
}

void LoadTvmRuntimeFor(void* library, const std::string& path, const LoadGlobally& load) {
  const std::vector<std::string> kinds = EmbeddedKinds(library);
  const bool needs_runtime =
      !std::all_of(kinds.begin(), kinds.end(), HasLoader) ||
      std::any_of(std::begin(kRuntimePointers), std::end(kRuntimePointers),
                  [&](const char* name) { return os::FindOwnSymbol(library, name); });
  if (needs_runtime && !HasRuntime()) LoadRuntime(path, "tvm", load);
  // Each kind of device has a library of its own.
  for (const std::string& kind : kinds) {
    void* runtime = HasLoader(kind) ? nullptr : os::FindLoadedLibrary(kRuntime);
    if (!runtime) continue;
    const std::string part = FolderOf(os::LoadedName(runtime)) + "libtvm_runtime_" + kind + ".so";
    if (Exists(part)) load(part);
  }
}

}  // namespace ffi_gen
