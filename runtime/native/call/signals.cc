#include "signals.h"

#include <atomic>
#include <mutex>

#include "../operation.h"
#include "../os/interrupt.h"
#include "async_call.h"

namespace ffi_gen {
namespace {

std::atomic<uint32_t> interrupt_count{0};
// Only the main thread gets signals in Node. It is kept for good, as the handler may run at any
// time.
std::atomic<JsThread*> main_thread{nullptr};
// Which blocking call it was in at the last Ctrl-C, or 0.
std::atomic<uint32_t> interrupted_call{0};

void NoteInterrupt() {
  ++interrupt_count;
  if (JsThread* thread = main_thread) interrupted_call = thread->CurrentCall();
}

// Blocking calls pay nothing for signals: JavaScript is asked only when the callee asks.
bool AskJavaScript(Context& context) {
  context.array_tensors.HoldBuffers(context);
  napi_env env = context.env;
  napi_handle_scope scope;
  napi_open_handle_scope(env, &scope);
  napi_value function, answer;
  napi_get_reference_value(env, context.is_aborted, &function);
  bool is_aborted = false;
  if (napi_call_function(env, function, function, 0, nullptr, &answer) == napi_ok) {
    napi_get_value_bool(env, answer, &is_aborted);
  } else {
    napi_get_and_clear_last_exception(env, &answer);
  }
  napi_close_handle_scope(env, scope);
  return is_aborted;
}

bool ShouldStop() {
  if (AsyncCall* call = AsyncCall::Current()) return call->ShouldStop();
  Context* context = Context::OfThisThread();
  const uint32_t call =
      context && context->thread->IsCurrent() ? context->thread->CurrentCall() : 0;
  if (call == 0) return false;
  if (context->thread.get() == main_thread && call == interrupted_call) return true;
  return context->is_aborted && AskJavaScript(*context);
}

int CheckSignals() {
  if (!ShouldStop()) return 0;
  // For a callee that only returns a failure, and expects the host to have raised the error.
  tvm.ErrorSetRaised(StoppedError()->object);
  return -1;
}

napi_value WatchInterrupts(const Operands& in) {
  const std::shared_ptr<JsThread>& thread = in.context().thread;
  if (thread->is_main() && main_thread != thread.get()) {
    main_thread = (new std::shared_ptr<JsThread>(thread))->get();
  }
  os::ObserveInterrupts(NoteInterrupt);
  return nullptr;
}

// Operand: a function that says whether a signal of the current task has been aborted.
napi_value WatchSignals(const Operands& in) {
  napi_create_reference(in.env, in[0], 1, &in.context().is_aborted);
  return nullptr;
}

}  // namespace

void RegisterSignalCheck() {
  static std::once_flag once;
  std::call_once(once, [] {
    // TVM-FFI's hook is Python's, and it insists on a lock to take. A null state needs no release.
    void* (*ensure)() = []() -> void* { return nullptr; };
    void (*release)(void*) = [](void*) {};
    Check(tvm.EnvRegisterCAPI("PyGILState_Ensure", reinterpret_cast<void*>(ensure)));
    Check(tvm.EnvRegisterCAPI("PyGILState_Release", reinterpret_cast<void*>(release)));
    Check(tvm.EnvRegisterCAPI("PyErr_CheckSignals", reinterpret_cast<void*>(CheckSignals)));
  });
}

uint32_t InterruptCount() { return interrupt_count; }

void ExportSignals(napi_env env, napi_value exports) {
  Export<WatchInterrupts>(env, exports, "watchInterrupts");
  Export<WatchSignals>(env, exports, "watchSignals");
}

}  // namespace ffi_gen
