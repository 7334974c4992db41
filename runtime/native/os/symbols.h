// Opening shared libraries and finding their symbols.
#pragma once

#include <string>

namespace ffi_gen::os {

// Opens a library by path or file name, for the life of the process. With `global`, libraries that
// open later can use its symbols. Null on failure: LastLoadError says why.
void* OpenLibrary(const std::string& name, bool global = false);

// As OpenLibrary, but only for a library that is in the process already.
void* FindLoadedLibrary(const std::string& name, bool global = false);

std::string LastLoadError();

// Searches the library and its dependencies. Null if none defines the symbol.
void* FindSymbol(void* library, const char* name);

// Searches the host program and the global libraries.
void* FindGlobalSymbol(const char* name);

}  // namespace ffi_gen::os
