// TVM's runtime library, which compiled kernels use for threads, scratch memory and GPU code, and
// which runs Relax models. They do not name it as a dependency: Python has it loaded already.
#pragma once

#include <functional>
#include <string>

namespace ffi_gen {

// Loads a library whose symbols later ones can use.
using LoadGlobally = std::function<void(const std::string& path)>;

// For the library at `path`, which did not load because of `reason`: loads the runtime if that may
// help, and says whether it did.
bool LoadTvmRuntimeAfterError(const std::string& path, const std::string& reason,
                              const LoadGlobally& load);

// Loads what a loaded library needs of the runtime before it can become a module.
void LoadTvmRuntimeFor(void* library, const std::string& path, const LoadGlobally& load);

}  // namespace ffi_gen
