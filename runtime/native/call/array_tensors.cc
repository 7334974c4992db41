#include "array_tensors.h"

#include "../tensor/buffers.h"
#include "../tensor/tensor.h"
#include "release.h"

namespace ffi_gen {

Object* ArrayTensors::Borrow(napi_env env, napi_value array, DataType dtype) {
  if (count_ == slots_.size()) slots_.emplace_back();
  Slot& slot = slots_[count_];
  if (slot.tensor->tag == kNone) {
    int64_t extent = 0;
    slot.tensor = BorrowTensor({nullptr, {kCpu, 0}, 1, dtype, &extent, nullptr, 0});
  }
  TensorCell& cell = CellOf<TensorCell>(slot.tensor->object);
  size_t length = 0;
  if (napi_get_typedarray_info(env, array, nullptr, &length, &cell.data, nullptr, nullptr) !=
      napi_ok) {
    throw Failure{"Error", "This host cannot share that kind of typed array with native code."};
  }
  // All of it, since a callee can write to a DLTensor*.
  auto* extents = reinterpret_cast<int64_t*>(TensorObject::Around(slot.tensor->object) + 1);
  cell = {cell.data, {kCpu, 0}, 1, dtype, extents, extents + 1, 0};
  cell.shape[0] = length;
  cell.strides[0] = 1;
  slot.array = array;
  ++count_;
  return slot.tensor->object;
}

void ArrayTensors::HoldBufferOf(Context& context, Slot& slot) {
  if (!slot.array) return;
  napi_value buffer;
  napi_get_typedarray_info(context.env, std::exchange(slot.array, nullptr), nullptr, nullptr,
                           nullptr, &buffer, nullptr);
  TensorObject::Around(slot.tensor->object)->storage.owner = HoldBuffer(context, buffer);
}

void ArrayTensors::HoldEach(Context& context) {
  for (size_t i = 0; i < count_; ++i) HoldBufferOf(context, slots_[i]);
}

void ArrayTensors::Return(Context& context, size_t mark) {
  for (; count_ > mark; --count_) {
    Slot& slot = slots_[count_ - 1];
    if (IsShared(slot.tensor->object)) HoldBufferOf(context, slot);
    if (!slot.array) slot.tensor = Value();
  }
}

}  // namespace ffi_gen
