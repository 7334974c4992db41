// Calls from JavaScript into native functions.
#include <optional>

#include "../cuda/graph.h"
#include "../cuda/stream_scope.h"
#include "../library/exit.h"
#include "../operation.h"
#include "../tensor/tensor.h"
#include "thread_pool.h"

namespace ffi_gen {
namespace {

StreamCell* StreamsOf(CallFrame& frame) {
  return reinterpret_cast<StreamCell*>(reinterpret_cast<Any*>(&frame) + frame.cell_count);
}

Any Raised(Value error) {
  Any cell = error.Release();
  cell.tag = kRaised;
  return cell;
}

// Readies an owned result for JavaScript.
void Deliver(Context& context, Any& result) {
  try {
    if (result.tag == kTensor) context.header->device = NormalizeTensor(result);
  } catch (...) {
    Value::Adopt(result);
    result = Raised(CurrentError());
  }
}

}  // namespace

// TVM-FFI ends a backtrace at the first symbol that starts with "TVMFFIFunctionCall". Without
// these names, every throw would symbolise Node's whole stack.
extern "C" {

[[gnu::noinline, gnu::hot]] void TVMFFIFunctionCallOnStreams(Object* function, const Any* args,
                                                             int32_t count, StreamCell* streams,
                                                             int stream_count, bool on_main,
                                                             Any* result) {
  try {
    std::optional<StreamScope> scope;
    if (stream_count > 0) scope.emplace(streams, stream_count, on_main);
    cuda::KeepForCapture(args, count);
    Check(CellOf<FunctionCell>(function).safe_call(function, args, count, result));
  } catch (...) {
    *result = Raised(CurrentError());
  }
}

[[gnu::hot]] napi_value TVMFFIFunctionCallFromJavaScript(napi_env env, napi_callback_info) {
  Context& context = Context::Of(env);
  SharedHeader& header = *context.header;
  const int32_t start = header.top;
  CallFrame& frame = context.At<CallFrame>(start);
  // Callbacks build their frames above this one.
  header.top = start + (frame.cell_count + frame.stream_count) * kWordsPerCell;
  frame.result = Any{};
  JsThread::Busy busy(*context.thread);
  if (frame.stream_count != 0) {
    TVMFFIFunctionCallOnStreams(frame.function, frame.arguments(), frame.argument_count,
                                StreamsOf(frame), frame.stream_count, context.thread->is_main(),
                                &frame.result);
  } else {
    try {
      SafeCall call = CellOf<FunctionCell>(frame.function).safe_call;
      if (call(frame.function, frame.arguments(), frame.argument_count, &frame.result) != 0) {
        frame.result = Raised(TakeRaised());
      }
    } catch (...) {
      frame.result = Raised(CurrentError());
    }
  }
  if (header.deferred != 0) context.ReleaseDeferred(start);
  if (frame.result.tag == kTensor) Deliver(context, frame.result);
  header.top = start;
  return nullptr;
}

}  // extern "C"

namespace {

class AsyncCall {
 public:
  AsyncCall(Context& context, CallFrame& frame, size_t temporary_mark, napi_value on_done)
      : function_(frame.function),
        arguments_(frame.arguments(), frame.arguments() + frame.argument_count),
        streams_(StreamsOf(frame), StreamsOf(frame) + frame.stream_count),
        // The temporaries own what raw strings and byte arrays point to.
        kept_(context.temporaries.begin() + temporary_mark, context.temporaries.end()),
        on_done_(context.thread, on_done) {
    kept_.insert(kept_.end(), arguments_.begin(), arguments_.end());
    kept_.emplace_back(ViewOf(function_));
  }

  ~AsyncCall() {
    if (result_.tag == kRaised) result_.tag = kError;
    Value::Adopt(result_);
  }

  Lane lane() const {
    if (streams_.empty()) return {0, nullptr};
    return {streams_[0].packed_device, streams_[0].stream};
  }

  static void Run(std::shared_ptr<AsyncCall> call) {
    UnfinishedWork running;
    TVMFFIFunctionCallOnStreams(call->function_, call->arguments_.data(), call->arguments_.size(),
                                call->streams_.data(), call->streams_.size(), /*on_main=*/false,
                                &call->result_);
    auto thread = call->on_done_.thread().shared_from_this();
    thread->Post([call = std::move(call)] { call->Finish(); });
  }

 private:
  void Finish() {
    napi_env env = on_done_.thread().env();
    Context& context = Context::Of(env);
    Deliver(context, result_);
    context.At<Any>(context.header->top) = std::exchange(result_, Any{});
    context.thread->ReleaseLoop();
    napi_value function = on_done_.Get();
    napi_call_function(env, function, function, 0, nullptr, nullptr);
  }

  Object* function_;
  std::vector<Any> arguments_;
  std::vector<StreamCell> streams_;
  std::vector<Value> kept_;
  JsReference on_done_;
  Any result_{};
};

napi_value CallAsync(const Operands& in) {
  if (cuda::IsCapturing())
    throw Failure{"Error", "An asynchronous call cannot be part of a graph capture."};
  Context& context = in.context();
  auto call =
      std::make_shared<AsyncCall>(context, context.At<CallFrame>(in.Int(0)), in.Int(1), in[2]);
  Lane lane = call->lane();
  RunInLane(lane, [call = std::move(call)]() mutable { AsyncCall::Run(std::move(call)); });
  context.thread->HoldLoop();
  return nullptr;
}

}  // namespace

void ExportCalls(napi_env env, napi_value exports) {
  Export(env, exports, "call", TVMFFIFunctionCallFromJavaScript);
  Export<CallAsync>(env, exports, "callAsync");
}

}  // namespace ffi_gen
