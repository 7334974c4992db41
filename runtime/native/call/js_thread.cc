#include "js_thread.h"

#include <chrono>
#include <optional>

#include "../library/exit.h"
#include "../tvm_ffi.h"
#include "deadlock.h"

namespace ffi_gen {
namespace {

constexpr std::chrono::milliseconds kTick{250};

// Whether a callback must fail, after its JavaScript thread has been in one call for `waited`.
bool IsDeadlocked(CallbackWait& wait, std::chrono::milliseconds waited,
                  const std::function<bool()>& is_argument) {
  // Of several waiting callbacks, those that the call was given fail first: that may free it.
  constexpr std::chrono::seconds kOthersTurn{3};
  // A call that spins or polls for its own callback looks like one that computes.
  constexpr std::chrono::seconds kPatience{20};
  switch (wait.Check()) {
    case CallbackWait::kAwaitsThisThread:
      return true;
    case CallbackWait::kAwaitsSomeCallback:
      return waited >= kOthersTurn || is_argument();
    case CallbackWait::kUnknown:
      return waited >= kPatience;
    default:
      return waited >= kPatience && is_argument();
  }
}

}  // namespace

std::shared_ptr<JsThread> JsThread::Attach(napi_env env, bool is_main) {
  using Owner = std::shared_ptr<JsThread>;
  auto thread = std::make_shared<JsThread>();
  thread->env_ = env;
  thread->is_main_ = is_main;
  NoteJavaScriptThread();
  napi_value name;
  napi_create_string_utf8(env, "ffi-gen", NAPI_AUTO_LENGTH, &name);
  napi_finalize close = [](napi_env, void* owner, void*) {
    (*static_cast<Owner*>(owner))->Close();
    delete static_cast<Owner*>(owner);
  };
  napi_threadsafe_function_call_js run = [](napi_env env, napi_value, void* self, void*) {
    if (env) static_cast<JsThread*>(self)->RunPosted();
  };
  if (napi_create_threadsafe_function(env, nullptr, nullptr, name, 0, 1, new Owner(thread), close,
                                      thread.get(), run, &thread->wake_) != napi_ok) {
    throw Failure{"Error", "This host has no thread-safe Node-API functions."};
  }
  napi_unref_threadsafe_function(env, thread->wake_);
  return thread;
}

bool JsThread::IsCurrent() const {
  return std::this_thread::get_id() == id_ && !closed_ && !IsExiting();
}

void JsThread::Post(Task task) {
  std::lock_guard lock(mutex_);
  if (closed_ || IsExiting()) return;
  tasks_.push_back(std::move(task));
  napi_call_threadsafe_function(wake_, nullptr, napi_tsfn_nonblocking);
}

// One task for each wake-up, so that promise jobs run between them.
void JsThread::RunPosted() {
  Task task;
  {
    std::lock_guard lock(mutex_);
    if (tasks_.empty()) return;
    task = std::move(tasks_.front());
    tasks_.pop_front();
  }
  task();
}

void JsThread::RunAndWait(const Task& task, const std::function<bool()>& is_argument) {
  enum State { kQueued, kRunning, kDone, kAbandoned };
  const Failure ended{"RuntimeError", "The JavaScript thread of this callback has ended."};
  if (std::this_thread::get_id() == id_ && is_main_) throw ended;
  UnfinishedWork waiting;
  auto state = std::make_shared<State>(kQueued);
  Post([this, state, &task] {
    {
      std::lock_guard lock(mutex_);
      if (*state == kAbandoned) return;
      *state = kRunning;
    }
    task();
    // Node still drains this queue as it shuts down, but no longer runs JavaScript.
    if (is_main_ && IsExitPlanned()) return;
    std::lock_guard lock(mutex_);
    *state = kDone;
    changed_.notify_all();
  });

  std::unique_lock lock(mutex_);
  // The process is on its way out when the main thread closes. An error then would abort callers
  // that catch nothing, so they stay parked.
  auto is_over = [&] { return *state == kDone || (*state == kQueued && closed_ && !is_main_); };
  std::optional<CallbackWait> wait;
  for (std::chrono::milliseconds waited{0};;) {
    const uint32_t call = CurrentCall();
    if (changed_.wait_for(lock, kTick, is_over)) break;
    if (call == 0 || call != CurrentCall() || *state != kQueued || closed_ || IsExitPlanned()) {
      waited = {};
      wait.reset();
      continue;
    }
    if (!wait) wait.emplace(system_id_);
    if (IsDeadlocked(*wait, waited += kTick, is_argument)) {
      *state = kAbandoned;
      throw Failure{"RuntimeError",
                    "Deadlock: a JavaScript callback was called on another thread while its own "
                    "thread is blocked in a native call that waits for it. Make that call with "
                    ".async()."};
    }
  }
  if (*state != kDone) throw ended;
}

void JsThread::HoldLoop() {
  if (loop_holds_++ == 0) napi_ref_threadsafe_function(env_, wake_);
}

void JsThread::ReleaseLoop() {
  if (--loop_holds_ == 0) napi_unref_threadsafe_function(env_, wake_);
}

void JsThread::Close() {
  // Dropping a task can post another, so they go after the lock does.
  std::deque<Task> dropped;
  std::lock_guard lock(mutex_);
  closed_ = true;
  dropped.swap(tasks_);
  changed_.notify_all();
}

JsReference::JsReference(std::shared_ptr<JsThread> thread, napi_value object)
    : thread_(std::move(thread)) {
  if (napi_create_reference(thread_->env(), object, 1, &reference_) != napi_ok) {
    throw Failure{"Error", "Cannot keep a reference to a JavaScript value."};
  }
  ++thread_->held_values;
}

JsReference::JsReference(JsReference&& other) noexcept
    : thread_(std::move(other.thread_)), reference_(other.reference_) {}

JsReference::~JsReference() {
  if (!thread_) return;
  auto drop = [thread = thread_.get(), reference = reference_] {
    napi_delete_reference(thread->env(), reference);
    --thread->held_values;
  };
  if (thread_->IsCurrent()) {
    drop();
  } else {
    thread_->Post(drop);
  }
}

napi_value JsReference::Get() const {
  napi_value object = nullptr;
  napi_get_reference_value(thread_->env(), reference_, &object);
  return object;
}

}  // namespace ffi_gen
