// Loading a user's library as a C++ program would, in a process that is not one.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ffi_gen::os {

struct LoadRequest {
  // Absolute.
  std::string path;
  // Whether libraries that load later can use its symbols.
  bool global;
  // Libraries whose symbols it uses, although it may not name them as dependencies.
  std::vector<void*> companions;
  // A library whose symbols, and those of its dependencies, the whole process must agree on.
  void* runtime;
  // Functions that the library calls in place of the ones with these names.
  std::map<std::string_view, void*> substitutes;
  // Called for the library and each new dependency, to call `run` once. An exception fails the
  // load. `is_rebuilt` says that the process holds an earlier build of that file.
  std::function<void(void* library, bool is_rebuilt, const std::function<void()>& run)> initialise;
};

// Says why, without the library's path.
struct LoadError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Loads the file that is at the path now, unless the process has it. Not thread-safe.
void* LoadLibrary(const LoadRequest& request);

// Whether a loaded file has been written to in place, which destroys its code and statics.
bool IsAnyLibraryOverwritten();

// A path by which dlopen gives this very library.
std::string LoadedName(void* library);

// As FindSymbol, but never a dependency's symbol.
void* FindOwnSymbol(void* library, const char* name);

}  // namespace ffi_gen::os
