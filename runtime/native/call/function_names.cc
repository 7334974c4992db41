#include "function_names.h"

#include <mutex>
#include <string>
#include <unordered_map>

#include "../operation.h"
#include "async_call.h"

namespace ffi_gen {
namespace {

std::mutex function_names_mutex;
// An entry outlives its function, until another function takes that address.
auto& function_names = *new std::unordered_map<Object*, std::string>;

Object* RunningFunction() {
  if (AsyncCall* call = AsyncCall::Current()) return call->function();
  Context* context = Context::OfThisThread();
  return context && context->thread->CurrentCall() != 0 ? context->running : nullptr;
}

// Operands: a function's address, in two halves, and its name.
napi_value NameFunction(const Operands& in) {
  std::string name = in.Text(2);
  std::lock_guard lock(function_names_mutex);
  function_names[in.Address(0)] = std::move(name);
  return nullptr;
}

}  // namespace

const char* RunningFunctionName() {
  Object* function = RunningFunction();
  if (!function) return nullptr;
  std::unique_lock lock(function_names_mutex, std::try_to_lock);
  auto found = lock ? function_names.find(function) : function_names.end();
  return found == function_names.end() ? "a native function" : found->second.c_str();
}

void ExportFunctionNames(napi_env env, napi_value exports) {
  Export<NameFunction>(env, exports, "nameFunction");
}

}  // namespace ffi_gen
