// A call that runs on a pool thread, and reports to the JavaScript thread that made it.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "../cuda/pending_call.h"
#include "context.h"
#include "scheduler.h"

namespace ffi_gen {

class AsyncCall final : public Job {
 public:
  AsyncCall(Context& context, CallFrame& frame, size_t temporary_mark, napi_value on_done);
  ~AsyncCall() override;

  // The call that this thread is running, or null.
  static AsyncCall* Current() { return static_cast<AsyncCall*>(CurrentJob()); }

  // Drops the call if it has not started, and otherwise asks it to stop.
  void Abort();

  // Whether it was aborted, or Ctrl-C came while it ran.
  bool ShouldStop() const;

  Object* function() const { return function_; }
  const std::vector<Any>& arguments() const { return arguments_; }

 private:
  void Run() override;
  void Complete(std::shared_ptr<Job> self) override;
  void Finish();

  Object* function_;
  std::vector<Any> arguments_;
  std::vector<StreamCell> streams_;
  std::vector<Value> kept_;
  JsReference on_done_;
  bool is_passive_;
  std::optional<cuda::PendingCall> pending_;
  Any result_{};
  bool has_run_ = false;
  std::atomic<bool> is_aborted_{false};
  uint32_t interrupts_at_start_ = 0;
};

}  // namespace ffi_gen
