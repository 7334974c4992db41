// Getting control between the loader's relocation of a library and its static initialisers.
//
// An exception that leaves an initialiser cannot be caught around dlopen: the loader would keep its
// lock for ever. The loader offers no hook either, but every library's _init calls __gmon_start__,
// gprof's start-up function, if the process defines one. The addon does.
#pragma once

#include <functional>

#include "loaded_object.h"

namespace ffi_gen::os {

// Gets an address in the object whose initialisers are next. It must not throw.
using InitialiserHook = std::function<void(uintptr_t address)>;

// Sets this thread's hook for its own lifetime. Null sets none.
class HookScope {
 public:
  explicit HookScope(const InitialiserHook* hook);
  HookScope(const HookScope&) = delete;
  ~HookScope();

 private:
  const InitialiserHook* previous_;
};

// From a hook: keeps the loader from running the object's initialisers, and gives a function that
// runs them.
std::function<void()> TakeInitialisers(const LoadedObject& object);

// For an object whose initialisers did not finish. The statics that were constructed are still
// destroyed at exit.
void DropFinalisers(const LoadedObject& object);

}  // namespace ffi_gen::os
