#include "registrations.h"

#include <set>

#include "../os/loader.h"
#include "../tvm_ffi.h"

namespace ffi_gen {
namespace {

int RaiseClash(const char* what, const ByteArray& name) {
  const std::string message =
      "The " + std::string(what) + " " + std::string(TextOf(name)) + " is already registered.";
  tvm.ErrorSetRaised(MakeError("RuntimeError", message)->object);
  return -1;
}

// Not under RegistryMutex: an initialiser may wait for a thread of its own that registers.
int RegisterGlobal(const MethodInfo* function, int may_override) {
  Object* existing = nullptr;
  if (!may_override && tvm.FunctionGetGlobal(&function->name, &existing) == 0 && existing) {
    tvm.ObjectDecRef(existing);
    return RaiseClash("global function", function->name);
  }
  return tvm.FunctionSetGlobalFromMethodInfo(function, may_override);
}

int RegisterClass(int32_t index, const TypeMetadata* metadata) {
  const TypeInfo* type = tvm.GetTypeInfo(index);
  return type->metadata ? RaiseClash("class", type->key)
                        : tvm.TypeRegisterMetadata(index, metadata);
}

void RemoveGlobalsSince(const Value& snapshot) {
  std::set<std::string> kept;
  for (const Value& name : GlobalNamesIn(snapshot)) kept.emplace(TextOf(*name));
  for (const Value& name : GlobalNamesIn(Invoke(tvm.global_names, {}))) {
    if (kept.count(std::string(TextOf(*name))) == 0) Invoke(tvm.remove_global, {*name});
  }
}

std::string Explain(std::string message, bool is_rebuilt) {
  message.erase(message.find_last_not_of(" \n") + 1);
  if (message.find("is already registered") == std::string::npos) {
    return "a static initialiser threw: " + message;
  }
  if (!is_rebuilt) {
    return "it registers a name twice, or one that another library has. " + message;
  }
  return "it has been rebuilt since this process loaded it, and global names and classes cannot "
         "be registered again. Restart the process. " +
         message;
}

}  // namespace

std::map<std::string_view, void*> QuietRegistrars() {
  return {{"TVMFFIFunctionSetGlobalFromMethodInfo", reinterpret_cast<void*>(RegisterGlobal)},
          {"TVMFFITypeRegisterMetadata", reinterpret_cast<void*>(RegisterClass)}};
}

void RunInitialisers(const std::function<void()>& run, bool is_rebuilt) {
  const Value snapshot = Invoke(tvm.global_names, {});
  try {
    run();
  } catch (...) {
    const Value error = CurrentError();
    // They would run on statics that were never constructed, and would clash with a fixed build.
    RemoveGlobalsSince(snapshot);
    throw os::LoadError(
        Explain(std::string(TextOf(CellOf<ErrorCell>(error->object).message)), is_rebuilt));
  }
}

}  // namespace ffi_gen
