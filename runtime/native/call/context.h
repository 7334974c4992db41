// What the addon keeps for one JavaScript thread: the shared stack, and who owns what on it.
#pragma once

#include <node_api.h>

#include <chrono>
#include <memory>
#include <unordered_set>
#include <vector>

#include "../os/memory_use.h"
#include "../tvm_ffi.h"
#include "array_tensors.h"
#include "borrowing_arrays.h"
#include "frame.h"
#include "js_thread.h"

namespace ffi_gen {

class Context {
 public:
  static void Attach(napi_env env, napi_value shared_buffer, bool is_main, bool has_v8);

  static Context& Of(napi_env env) {
    // Asking Node costs a tenth of a whole call.
    if (env == main_env_.load(std::memory_order_relaxed)) return *main_;
    void* context;
    napi_get_instance_data(env, &context);
    return *static_cast<Context*>(context);
  }

  // Null on a thread that runs no JavaScript.
  static Context* OfThisThread() { return of_this_thread_; }

  template <typename T>
  T& At(int32_t word) {
    return *reinterpret_cast<T*>(reinterpret_cast<int32_t*>(header) + word);
  }

  // Keeps a value until the call that is being prepared has returned.
  Any KeepTemporary(Value value);

  // A destructor can call back into JavaScript, so the list is whole before the result dies.
  Value PopTemporary() {
    Value last = std::move(temporaries.back());
    temporaries.pop_back();
    header->temporaries = temporaries.size();
    return last;
  }

  // Drops what was kept or spilled since the marks.
  void Unwind(size_t temporary_mark, size_t spill_mark);

  // Drops a reference of JavaScript's, or defers that while a call has the object as an argument.
  void Release(Object* object);

  // Drops the deferred references that no frame below the word `limit` mentions.
  void ReleaseDeferred(int32_t limit);

  // Whether a frame on the stack mentions the object. For other threads, while this one is blocked.
  bool IsArgument(Object* object) const;

  // From here on, the collector releases `object` when `handle` dies.
  void Track(napi_value handle, Object* object);
  void Untrack(napi_value handle);
  // Finalizers wait for the event loop, which a chain of promises never reaches. This does their
  // work early, whenever enough memory has been tracked since the last time.
  void ReleaseCollected();
  size_t tracked_count() const { return tracked_.size(); }

  napi_env env;
  SharedHeader* header;
  std::shared_ptr<JsThread> thread;
  bool has_v8;
  int callback_depth = 0;
  // The function of the blocking call that began last. Null while destructors run.
  Object* running = nullptr;
  // Set by the first withSignal.
  napi_ref is_aborted = nullptr;
  std::vector<Value> temporaries;
  ArrayTensors array_tensors;
  BorrowingArrays borrowing_arrays;
  // The earlier chunks of the containers that are being written. Borrowed.
  std::vector<Any> spilled;

 private:
  struct Tracked {
    // Null once the object has been released.
    Context* context;
    Object* object;
    int64_t external_bytes;
    napi_ref handle;
  };

  bool IsInUse(Object* object, int32_t limit);
  int64_t ExternalBytes(Object* object);
  void Forget(Tracked* tracked);
  void Close();

  static inline std::atomic<napi_env> main_env_{nullptr};
  static inline Context* main_ = nullptr;
  static inline thread_local Context* of_this_thread_ = nullptr;

  std::vector<Object*> deferred_;
  std::unordered_set<Tracked*> tracked_;
  int64_t unswept_bytes_ = 0;
  os::MemoryGauge memory_;
  std::chrono::steady_clock::time_point next_reading_;
};

}  // namespace ffi_gen
