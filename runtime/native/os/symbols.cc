#include "symbols.h"

#include <dlfcn.h>
#include <signal.h>

namespace ffi_gen::os {
namespace {

// RTLD_NOW, since a symbol that is found missing at its first use ends the process.
int OpenFlags(bool global) {
  return RTLD_NOW | RTLD_NODELETE | (global ? RTLD_GLOBAL : RTLD_LOCAL);
}

}  // namespace

void* OpenLibrary(const std::string& name, bool global) {
  // libtvm_ffi replaces the SIGSEGV handler as it loads, and WebAssembly's bounds checks need it.
  struct sigaction before;
  sigaction(SIGSEGV, nullptr, &before);
  void* library = dlopen(name.c_str(), OpenFlags(global));
  sigaction(SIGSEGV, &before, nullptr);
  return library;
}

void* FindLoadedLibrary(const std::string& name, bool global) {
  return dlopen(name.c_str(), OpenFlags(global) | RTLD_NOLOAD);
}

std::string LastLoadError() {
  const char* error = dlerror();
  return error ? error : "the dynamic loader gave no reason";
}

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }

void* FindGlobalSymbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

}  // namespace ffi_gen::os
