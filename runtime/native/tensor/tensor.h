// Making tensors, and reading their layout.
#pragma once

#include <memory>

#include "../call/frame.h"
#include "../tvm_ffi.h"

namespace ffi_gen {

constexpr size_t kHostAlignment = 64;

inline const TensorCell& TensorOf(const Any& value) {
  return value.tag == kTensor ? CellOf<TensorCell>(value.object)
                              : *static_cast<TensorCell*>(value.pointer);
}

inline char* FirstByte(const TensorCell& tensor) {
  return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset);
}

inline int64_t ElementBits(DataType dtype) { return int64_t{dtype.bits} * dtype.lanes; }

// Both throw on a negative extent or an overflow.
int64_t ElementCount(const TensorCell& tensor);
// The size of the elements when packed.
int64_t ByteSize(const TensorCell& tensor);

bool IsContiguous(const TensorCell& tensor);

// Checks a builtin's shape and optional strides, and points into them. Has no data and no device.
TensorCell LayoutOf(const Any& shape, const Any& strides, DataType dtype);

// The memory that dropping this tensor would probably free.
int64_t OwnedBytes(Object* tensor);

// Copies the layout, fills in missing strides and folds the offset into the pointer. `memory` is
// dropped with the tensor.
Value MakeTensor(const TensorCell& layout, std::shared_ptr<void> memory);

inline Value BorrowTensor(const TensorCell& layout) { return MakeTensor(layout, nullptr); }

// Replaces an owned tensor that has an offset with a view that has none, since kernels read
// `data_ptr()` alone. Gives its packed device.
int32_t NormalizeTensor(Any& owned);

// Uninitialised and contiguous, whatever the prototype's strides.
Value AllocateTensor(const TensorCell& prototype);

// What TVMFFIEnvTensorAlloc calls.
int AllocateForCallee(TensorCell* prototype, ManagedTensor** out, void* error_context,
                      SetAllocationError set_error);

}  // namespace ffi_gen
