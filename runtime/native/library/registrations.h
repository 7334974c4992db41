// What a library's static initialisers register with TVM-FFI, and what happens when they fail.
#pragma once

#include <functional>
#include <map>
#include <string_view>

namespace ffi_gen {

// Replacements for the functions of libtvm_ffi that print a backtrace before they reject a name.
std::map<std::string_view, void*> QuietRegistrars();

// Runs initialisers. If one throws, removes the global functions that they registered, and throws
// an os::LoadError with its message.
void RunInitialisers(const std::function<void()>& run, bool is_rebuilt);

}  // namespace ffi_gen
