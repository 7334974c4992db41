#include "js_thread.h"

#include <pthread.h>

#include "../library/exit.h"
#include "../tvm_ffi.h"

namespace ffi_gen {
namespace {

constexpr std::chrono::milliseconds kTick{1000};
constexpr int kMostTicks = 20;

std::chrono::nanoseconds CpuTime(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::shared_ptr<JsThread> JsThread::Attach(napi_env env, bool is_main) {
  using Owner = std::shared_ptr<JsThread>;
  auto thread = std::make_shared<JsThread>();
  thread->env_ = env;
  thread->is_main_ = is_main;
  pthread_getcpuclockid(pthread_self(), &thread->cpu_clock_);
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

void JsThread::RunAndWait(const Task& task, bool may_be_awaited) {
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
  for (int ticks_in_call = 0;;) {
    const uint32_t activity = activity_.load(std::memory_order_relaxed);
    const std::chrono::nanoseconds worked = CpuTime(cpu_clock_);
    if (changed_.wait_for(lock, kTick, is_over)) break;
    bool in_same_call = (activity & 1) && activity == activity_.load(std::memory_order_relaxed);
    ticks_in_call = in_same_call ? ticks_in_call + 1 : 0;
    // A call that computes is probably unrelated and will end, though it may be spinning.
    bool is_asleep = CpuTime(cpu_clock_) - worked < kTick / 1000;
    bool is_stuck = ticks_in_call >= (is_asleep && may_be_awaited ? 1 : kMostTicks);
    if (is_stuck && *state == kQueued && !IsExitPlanned()) {
      *state = kAbandoned;
      throw Failure{"RuntimeError",
                    "A JavaScript callback was called on another thread while its own thread is "
                    "blocked in a native call. Make that call with .async()."};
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
