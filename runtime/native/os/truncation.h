// The loader maps a file's segments without asking whether the file holds them, and dies of SIGBUS.
#pragma once

#include <string>

namespace ffi_gen::os {

// The library at `path`, or else one that it needs, if its file is truncated. Empty otherwise.
// Dependencies in the system's own folders are not checked.
std::string FindTruncatedFile(const std::string& path);

}  // namespace ffi_gen::os
