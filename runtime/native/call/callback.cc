// JavaScript functions and exceptions as native objects.
#include <unordered_map>

#include "../cuda/stream_scope.h"
#include "../operation.h"
#include "shared_objects.h"

namespace ffi_gen {
namespace {

constexpr int kDeepestCallback = 1000;

class Callback {
 public:
  Callback(Context& context, napi_value function)
      : context_(context), function_(context.thread, function) {}

  static Value Make(Context& context, napi_value function) {
    auto owner = std::make_unique<Callback>(context, function);
    Callback& callback = *owner;
    Value native = MakeFunction([owner = std::move(owner)](const Any* args, int32_t count) {
      return (*owner)(args, count);
    });
    callback.object_ = native->object;
    return native;
  }

  Value operator()(const Any* args, int32_t count) const {
    JsThread& thread = function_.thread();
    Outcome outcome;
    if (cuda::IsInUse()) OrderCallbackValues(args, count);
    if (thread.IsCurrent()) {
      outcome = Run(args, count, /*posted=*/false);
    } else {
      const Job* caller = CurrentJob();
      CallersStream stream(args, count);
      auto run = [&] {
        StreamScope scope(stream.cells(), stream.count(), /*on_main=*/false);
        CallbackAccess access(caller, args, count);
        outcome = Run(args, count, /*posted=*/true);
      };
      thread.RunAndWait(run, [&] { return context_.IsArgument(object_); });
    }
    if (cuda::IsInUse()) {
      // The callback may have used its arguments on other streams.
      OrderCallbackValues(args, count);
      OrderCallbackValues(&*outcome.value, 1);
    }
    if (!outcome.failed) return std::move(outcome.value);
    tvm.ErrorSetRaised(outcome.value->object);
    throw AlreadyRaised{};
  }

 private:
  struct Outcome {
    Value value;
    bool failed = true;
  };

  Outcome Run(const Any* args, int32_t count, bool posted) const {
    Context& context = context_;
    Object* const caller = context.running;
    SharedHeader& header = *context.header;
    const int32_t start = header.top;
    const int64_t end = start + (2 + int64_t{count}) * kWordsPerCell;
    if (end > kStackLimit || count > UINT16_MAX || context.callback_depth >= kDeepestCallback) {
      return {
          MakeError("RecursionError",
                    "Callbacks nest more than 1000 deep, or their arguments fill the call stack.")};
    }
    context.array_tensors.HoldBuffers(context);
    const size_t temporary_mark = context.temporaries.size();
    const size_t spill_mark = context.spilled.size();
    CallFrame& frame = context.At<CallFrame>(start);
    frame = CallFrame{nullptr, static_cast<uint16_t>(count), 0, posted, false, Any{}};
    for (int32_t i = 0; i < count; ++i) {
      bool moved = args[i].tag == kMovedObject;
      frame.arguments()[i] = moved ? ViewOf(*static_cast<Object**>(args[i].pointer)) : args[i];
    }
    header.top = end;
    header.callback_frame = start;
    ++context.callback_depth;
    Outcome outcome = CallJavaScript(context.env) ? OutcomeOf(frame.result) : Interrupted();
    --context.callback_depth;
    header.top = start;
    if (header.temporaries != static_cast<int32_t>(temporary_mark) || header.spilled ||
        header.deferred) {
      context.Unwind(temporary_mark, spill_mark);
    }
    context.running = caller;
    return outcome;
  }

  bool CallJavaScript(napi_env env) const {
    napi_handle_scope scope;
    napi_open_handle_scope(env, &scope);
    napi_value function = function_.Get();
    bool returned = napi_call_function(env, function, function, 0, nullptr, nullptr) == napi_ok;
    napi_value ignored;
    if (!returned) napi_get_and_clear_last_exception(env, &ignored);
    napi_close_handle_scope(env, scope);
    return returned;
  }

  static Outcome OutcomeOf(const Any& result) {
    if (result.tag == kRaised) return {ViewOf(result.object)};
    Any owned{};
    if (tvm.AnyViewToOwnedAny(&result, &owned) != 0) return {TakeRaised()};
    return {Value::Adopt(owned), false};
  }

  // The JavaScript side catches all that a callback throws, so only the engine gets here.
  static Outcome Interrupted() {
    return {MakeError(
        "RecursionError",
        "A JavaScript callback was cut short: the call stack is full, or its thread is ending.")};
  }

  // Valid until its thread is closed.
  Context& context_;
  JsReference function_;
  Object* object_ = nullptr;
};

// Remembers which JavaScript value a native error stands for. The error owns its record.
class ThrownValue {
 public:
  explicit ThrownValue(JsReference box) : box_(std::move(box)) {}
  ~ThrownValue() {
    std::lock_guard lock(Table().mutex);
    Table().by_error.erase(error_);
  }

  void Represent(Object* error) {
    std::lock_guard lock(Table().mutex);
    Table().by_error[error_ = error] = this;
  }

  static napi_value Find(Object* error, const JsThread& thread) {
    std::lock_guard lock(Table().mutex);
    auto found = Table().by_error.find(error);
    bool ours = found != Table().by_error.end() && &found->second->box_.thread() == &thread;
    return ours ? found->second->box_.Get() : nullptr;
  }

 private:
  struct Records {
    std::mutex mutex;
    std::unordered_map<Object*, ThrownValue*> by_error;
  };
  static Records& Table() {
    static auto* records = new Records;
    return *records;
  }

  JsReference box_;
  Object* error_ = nullptr;
};

napi_value PutCallback(const Operands& in) {
  Context& context = in.context();
  in.Cell(0) = context.KeepTemporary(Callback::Make(context, in[1]));
  return nullptr;
}

napi_value PutError(const Operands& in) {
  Context& context = in.context();
  auto thrown = std::make_shared<ThrownValue>(JsReference(context.thread, in[1]));
  Value error = MakeError(in.Text(2), in.Text(3), in.Text(4), MakeResource(thrown)->object);
  thrown->Represent(error->object);
  in.Cell(0) = context.KeepTemporary(std::move(error));
  return nullptr;
}

// A box with the value to throw, or else [kind, message, backtrace].
napi_value GetError(const Operands& in) {
  Object* error = in.Cell(0).object;
  if (napi_value box = ThrownValue::Find(error, *in.context().thread)) return box;
  const ErrorCell& cell = CellOf<ErrorCell>(error);
  napi_value parts;
  if (napi_value own = CallersError(in, TextOf(cell.kind), TextOf(cell.message))) {
    napi_create_object(in.env, &parts);
    napi_set_named_property(in.env, parts, "thrown", own);
    return parts;
  }
  napi_create_array(in.env, &parts);
  uint32_t index = 0;
  for (const ByteArray& part : {cell.kind, cell.message, cell.backtrace}) {
    napi_set_element(in.env, parts, index++, in.String(TextOf(part)));
  }
  return parts;
}

}  // namespace

void ExportCallbacks(napi_env env, napi_value exports) {
  Export<PutCallback>(env, exports, "putCallback");
  Export<PutError>(env, exports, "putError");
  Export<GetError>(env, exports, "getError");
}

}  // namespace ffi_gen
