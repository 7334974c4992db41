#include "borrowing_arrays.h"

#include "release.h"

namespace ffi_gen {

// The elements follow it.
struct BorrowingArrays::ArrayObject {
  // As in TensorObject.
  void* allocation_header;
  Object header;
  SequenceCell cell;
  bool holds_elements;

  template <typename Visit>
  void ForEachObject(Visit visit) const {
    for (const Any* element = cell.data; element != cell.data + cell.size; ++element) {
      if (element->tag >= kObject) visit(element->object);
    }
  }

  void Hold() {
    if (!std::exchange(holds_elements, true)) ForEachObject(tvm.ObjectIncRef);
  }

  static void Delete(void* header, int flags) {
    auto* array = reinterpret_cast<ArrayObject*>(static_cast<void**>(header) - 1);
    if (flags & kLastStrong) array->ForEachObject(tvm.ObjectDecRef);
    if (flags & kLastWeak) ::operator delete(array);
  }
};

Object* BorrowingArrays::Add(int32_t size) {
  auto* array = static_cast<ArrayObject*>(::operator new(sizeof(ArrayObject) + size * sizeof(Any)));
  *array = {nullptr,
            {kOneReference, kArray, 0, ArrayObject::Delete},
            {reinterpret_cast<Any*>(array + 1), size, size, nullptr},
            false};
  return &arrays_.emplace_back(array)->header;
}

void BorrowingArrays::HoldElements() {
  for (ArrayObject* array : arrays_) array->Hold();
}

// An outer array comes after its inner ones, so by their turn it has shared them if it must.
void BorrowingArrays::Return(size_t mark) {
  while (arrays_.size() > mark) {
    ArrayObject* array = arrays_.back();
    arrays_.pop_back();
    if (array->holds_elements || IsShared(&array->header)) {
      array->Hold();
      tvm.ObjectDecRef(&array->header);
    } else {
      ::operator delete(array);
    }
  }
}

}  // namespace ffi_gen
