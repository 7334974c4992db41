// One JavaScript thread, as other threads see it.
#pragma once

#include <node_api.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "../os/thread_waits.h"

namespace ffi_gen {

class JsThread : public std::enable_shared_from_this<JsThread> {
 public:
  using Task = std::function<void()>;

  static std::shared_ptr<JsThread> Attach(napi_env env, bool is_main);

  napi_env env() const { return env_; }
  bool is_main() const { return is_main_; }
  // Whether the caller is this thread, and may still use Node-API.
  bool IsCurrent() const;

  // Queues a task for the event loop. It is dropped unrun if the thread ends first.
  void Post(Task task);

  // Runs a task on the event loop and waits for it. Throws if the thread has ended, or is in a
  // blocking call that waits for the caller. `is_argument` says whether that call was given the
  // task's callback.
  void RunAndWait(const Task& task, const std::function<bool()>& is_argument);

  // Identifies the outermost blocking call that the thread is in. 0 if there is none.
  uint32_t CurrentCall() const {
    const uint32_t activity = activity_.load(std::memory_order_relaxed);
    return activity & 1 ? activity : 0;
  }

  // Pending asynchronous calls keep the event loop alive.
  void HoldLoop();
  void ReleaseLoop();

  void Close();

  // Marks the time that this thread spends in native code.
  class Busy {
   public:
    explicit Busy(JsThread& thread)
        : activity_(thread.activity_), before_(activity_.load(std::memory_order_relaxed)) {
      activity_.store(before_ | 1, std::memory_order_relaxed);
    }
    ~Busy() { activity_.store(before_ + (~before_ & 1) * 2, std::memory_order_relaxed); }

   private:
    std::atomic<uint32_t>& activity_;
    uint32_t before_;
  };

  // The JavaScript values and buffers that native code keeps alive.
  std::atomic<int64_t> held_values{0};

 private:
  void RunPosted();

  napi_env env_;
  bool is_main_;
  std::thread::id id_ = std::this_thread::get_id();
  os::ThreadId system_id_ = os::CurrentThreadId();
  napi_threadsafe_function wake_;
  int loop_holds_ = 0;
  // Odd while in native code; changes with every outermost call.
  std::atomic<uint32_t> activity_{0};
  std::atomic<bool> closed_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
};

// Keeps a JavaScript object alive. Any thread may drop it.
class JsReference {
 public:
  JsReference(std::shared_ptr<JsThread> thread, napi_value object);
  JsReference(JsReference&& other) noexcept;
  ~JsReference();

  JsThread& thread() const { return *thread_; }
  napi_value Get() const;

 private:
  std::shared_ptr<JsThread> thread_;
  napi_ref reference_;
};

}  // namespace ffi_gen
