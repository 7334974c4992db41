#include "async_call.h"

#include "../cuda/graph.h"
#include "../library/exit.h"
#include "../operation.h"
#include "call.h"
#include "release.h"
#include "shared_objects.h"
#include "signals.h"

namespace ffi_gen {

AsyncCall::AsyncCall(Context& context, CallFrame& frame, size_t temporary_mark, napi_value on_done)
    : function_(frame.function),
      arguments_(frame.arguments(), frame.arguments() + frame.argument_count),
      streams_(StreamsOf(frame), StreamsOf(frame) + frame.stream_count),
      // The temporaries own what raw strings and byte arrays point to.
      kept_(context.temporaries.begin() + temporary_mark, context.temporaries.end()),
      on_done_(context.thread, on_done),
      is_passive_(frame.is_passive) {
  kept_.insert(kept_.end(), arguments_.begin(), arguments_.end());
  kept_.emplace_back(ViewOf(function_));
  pending_.emplace(arguments_.data(), arguments_.size(), streams_, is_passive_);
  if (!streams_.empty()) resources.emplace_back(streams_[0].packed_device, streams_[0].stream);
  for (const void* key : pending_->keys()) resources.emplace_back(kDeviceMemory, key);
}

AsyncCall::~AsyncCall() {
  if (result_.tag == kRaised) result_.tag = kError;
  ReleaseValue(Value::Adopt(result_));
  for (Value& value : kept_) ReleaseValue(std::move(value));
}

void AsyncCall::Abort() {
  is_aborted_ = true;
  CancelJob(*this);
}

bool AsyncCall::ShouldStop() const {
  return is_aborted_ || InterruptCount() != interrupts_at_start_;
}

void AsyncCall::Run() {
  UnfinishedWork running;
  has_run_ = true;
  interrupts_at_start_ = InterruptCount();
  TVMFFIFunctionCallOnStreams(function_, arguments_.data(), arguments_.size(), streams_.data(),
                              streams_.size(), /*on_main=*/false, is_passive_, &result_);
}

void AsyncCall::Complete(std::shared_ptr<Job> self) {
  // If the JavaScript thread has ended, the arguments' destructors run here.
  UnfinishedWork releasing;
  pending_.reset();
  if (!has_run_) result_ = Raised(StoppedError());
  auto thread = on_done_.thread().shared_from_this();
  thread->Post([this, self = std::move(self)] { Finish(); });
}

void AsyncCall::Finish() {
  napi_env env = on_done_.thread().env();
  Context& context = Context::Of(env);
  Deliver(context, result_);
  context.At<Any>(context.header->top) = std::exchange(result_, Any{});
  context.thread->ReleaseLoop();
  napi_value function = on_done_.Get();
  napi_call_function(env, function, function, 0, nullptr, nullptr);
}

namespace {

// Operands: the frame, the mark of its temporaries, the function to call when it is done, and the
// first cell of its functions' owners, or 0 for a thread-safe call. Gives the call's address, which
// is valid until then.
napi_value CallAsync(const Operands& in) {
  if (cuda::IsCapturing()) {
    throw Failure{"Error", "An asynchronous call cannot be part of a graph capture."};
  }
  Context& context = in.context();
  auto call =
      std::make_shared<AsyncCall>(context, context.At<CallFrame>(in.Int(0)), in.Int(1), in[2]);
  if (in.Int(3) != 0) ClaimObjects(*call, &in.Cell(3), call->arguments());
  const auto address = reinterpret_cast<uintptr_t>(call.get());
  SubmitJob(std::move(call));
  context.thread->HoldLoop();
  return in.Number(address);
}

napi_value AbortCall(const Operands& in) {
  int64_t address = 0;
  napi_get_value_int64(in.env, in[0], &address);
  reinterpret_cast<AsyncCall*>(address)->Abort();
  return nullptr;
}

napi_value IsHeldByCall(const Operands& in) {
  return in.Number(CallbackAccess::IsDenied(in.Address(0)));
}

napi_value MarkClassThreadSafe(const Operands& in) {
  MarkThreadSafe(in.Int(0));
  return nullptr;
}

}  // namespace

void ExportAsyncCalls(napi_env env, napi_value exports) {
  Export<CallAsync>(env, exports, "callAsync");
  Export<AbortCall>(env, exports, "abortCall");
  Export<IsHeldByCall>(env, exports, "isHeld");
  Export<MarkClassThreadSafe>(env, exports, "markThreadSafe");
}

}  // namespace ffi_gen
