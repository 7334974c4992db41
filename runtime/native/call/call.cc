// Blocking calls from JavaScript into native functions.
#include "call.h"

#include "../cuda/stream_scope.h"
#include "../operation.h"
#include "../tensor/tensor.h"

namespace ffi_gen {

Any Raised(Value error) {
  Any cell = error.Release();
  cell.tag = kRaised;
  return cell;
}

void Deliver(Context& context, Any& result) {
  try {
    if (result.tag == kTensor) context.header->device = NormalizeTensor(result);
  } catch (...) {
    Value::Adopt(result);
    result = Raised(CurrentError());
  }
}

// TVM-FFI ends a backtrace at the first symbol that starts with "TVMFFIFunctionCall". Without
// these names, every throw would symbolise Node's whole stack.
extern "C" {

[[gnu::noinline, gnu::hot, gnu::flatten]] void TVMFFIFunctionCallOnStreams(
    Object* function, const Any* args, int32_t count, StreamCell* streams, int stream_count,
    bool on_main, bool is_passive, Any* result) {
  try {
    StreamScope scope(streams, stream_count, on_main);
    if (!is_passive) scope.Enter(args, count);
    Check(CellOf<FunctionCell>(function).safe_call(function, args, count, result));
    if (!is_passive) scope.Leave(*result);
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
  context.running = frame.function;
  JsThread::Busy busy(*context.thread);
  if (frame.stream_count != 0 || (cuda::IsInUse() && !frame.is_passive)) {
    TVMFFIFunctionCallOnStreams(frame.function, frame.arguments(), frame.argument_count,
                                StreamsOf(frame), frame.stream_count, context.thread->is_main(),
                                frame.is_passive, &frame.result);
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

void ExportCalls(napi_env env, napi_value exports) {
  Export(env, exports, "call", TVMFFIFunctionCallFromJavaScript);
}

}  // namespace ffi_gen
