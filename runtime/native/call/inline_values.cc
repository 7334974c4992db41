// A blocking call that first builds the containers and tensors among its arguments. Each of them
// would otherwise cost a crossing of its own, and releasing them one more.
#include <algorithm>

#include "../operation.h"
#include "call.h"
#include "release.h"

namespace ffi_gen {
namespace {

class InlineValues {
 public:
  InlineValues(Context& context, napi_callback_info info)
      : context_(context),
        info_(info),
        temporary_mark_(context.temporaries.size()),
        tensor_mark_(context.array_tensors.count()),
        array_mark_(context.borrowing_arrays.count()) {}

  // Replaces the cells that describe a value by that value.
  void Build(Any* cells, int32_t count) {
    for (Any* cell = cells; cell != cells + count; ++cell) {
      if (cell->tag >= kNone) continue;
      if (cell->tag == kInlineIntegers) {
        *cell = BuildNumbers<int32_t, Integer>(*cell);
      } else if (cell->tag == kInlineFloats) {
        *cell = BuildNumbers<double, Real>(*cell);
      } else if (cell->tag == kInlineContainer) {
        *cell = BuildTuple(*cell);
      } else if (cell->tag == kInlineTypedArray) {
        napi_value array = Operand(cell->small_length);
        *cell = ViewOf(context_.array_tensors.Borrow(context_.env, array, cell->dtype));
      }
    }
  }

  void Release() {
    context_.borrowing_arrays.Return(array_mark_);
    // Not Context::Unwind, which would search each container for others that are nested deeply.
    while (context_.temporaries.size() > temporary_mark_) context_.PopTemporary();
    context_.array_tensors.Return(context_, tensor_mark_);
  }

  void LeaveToJavaScript(CallFrame& frame) {
    for (int32_t i = 0; i < frame.argument_count; ++i) context_.KeepTemporary(frame.arguments()[i]);
    context_.borrowing_arrays.Return(array_mark_);
    context_.array_tensors.Return(context_, tensor_mark_);
  }

 private:
  Any BuildTuple(const Any& cell) {
    const auto [first_word, size] = cell.elements;
    Any* elements = &context_.At<Any>(first_word);
    Build(elements, size);
    if (!std::all_of(elements, elements + size, BorrowingArrays::CanHold)) {
      return context_.KeepTemporary(Invoke(tvm.make_array, elements, size));
    }
    Object* array = context_.borrowing_arrays.Add(size);
    std::copy_n(elements, size, CellOf<SequenceCell>(array).data);
    return ViewOf(array);
  }

  template <typename Number, auto MakeCell>
  Any BuildNumbers(const Any& cell) {
    const auto [first_word, size] = cell.elements;
    const Number* numbers = &context_.At<Number>(first_word);
    Object* array = context_.borrowing_arrays.Add(size);
    Any* elements = CellOf<SequenceCell>(array).data;
    for (int32_t i = 0; i < size; ++i) elements[i] = MakeCell(numbers[i]);
    if (cell.small_length == kArray) return ViewOf(array);
    return context_.KeepTemporary(Invoke(ContainerMaker(cell.small_length), elements, size));
  }

  napi_value Operand(size_t index) {
    if (operand_count_ == 0) {
      napi_get_cb_info(context_.env, info_, &operand_count_, nullptr, nullptr, nullptr);
      napi_get_cb_info(context_.env, info_, &operand_count_, operands_, nullptr, nullptr);
    }
    return operands_[index];
  }

  Context& context_;
  napi_callback_info info_;
  size_t temporary_mark_;
  size_t tensor_mark_;
  size_t array_mark_;
  size_t operand_count_ = 0;
  napi_value operands_[kMostInlineCells];
};

// Operands: the values that may be typed arrays.
napi_value CallWithInlineValues(napi_env env, napi_callback_info info) {
  Context& context = Context::Of(env);
  SharedHeader& header = *context.header;
  const int32_t start = header.top;
  CallFrame& frame = context.At<CallFrame>(start);
  InlineValues values(context, info);
  try {
    values.Build(frame.arguments(), frame.argument_count);
    TVMFFIFunctionCallFromJavaScript(env, info);
  } catch (...) {
    frame.result = Raised(CurrentError());
  }
  if (frame.result.tag == kTensorPointer) {
    // It may point into an argument, so JavaScript releases those once it has copied the result.
    values.LeaveToJavaScript(frame);
    return nullptr;
  }
  // A destructor can call back into JavaScript, which must leave the result alone.
  const int32_t device = header.device;
  header.top = start + 2 * kWordsPerCell;
  JsThread::Busy busy(*context.thread);
  values.Release();
  header.top = start;
  header.device = device;
  return nullptr;
}

}  // namespace

void ExportInlineValues(napi_env env, napi_value exports) {
  Export(env, exports, "callWithInlineValues", CallWithInlineValues);
}

}  // namespace ffi_gen
