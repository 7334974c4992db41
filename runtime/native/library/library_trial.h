// Finding out, before a library is opened, whether that would end the process.
#pragma once

#include <string>
#include <vector>

namespace ffi_gen {

// The files open in this order, and `are_first` when no kernel library is open yet. Throws, naming
// the file that cannot be opened safely. One that dlopen would simply refuse passes. Gives how
// many, at least one, may be opened now: ask again for the rest.
size_t CheckSafeToOpen(const std::vector<std::string>& paths, bool are_first);

}  // namespace ffi_gen
