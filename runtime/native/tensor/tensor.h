// Making tensors, and reading their layout.
#pragma once

#include <atomic>
#include <memory>

#include "../call/frame.h"
#include "../tvm_ffi.h"

namespace ffi_gen {

namespace cuda {
class Region;
}

constexpr size_t kHostAlignment = 64;
constexpr char kOutsideMemory[] = "The view reaches outside the memory of its tensor.";

// What a tensor and its views share.
struct Storage {
  // Dropped with the last of them. Null for borrowed memory.
  std::shared_ptr<void> owner;
  // Set for CUDA memory that we allocated, which saves finding the region by address.
  cuda::Region* region = nullptr;
  bool is_read_only = false;
};

// A Tensor object that the addon made. Its extents and strides follow it.
struct TensorObject {
  static void Delete(void* header, int flags);

  // Null for any other tensor.
  static const TensorObject* Of(const Any& tensor) {
    if (tensor.tag != kTensor || tensor.object->deleter != Delete) return nullptr;
    return Around(tensor.object);
  }

  static TensorObject* Around(void* header) {
    return reinterpret_cast<TensorObject*>(static_cast<void**>(header) - 1);
  }

  // TVM-FFI expects a TVMFFIObjectAllocHeader before every object. Null means no custom allocator.
  void* allocation_header;
  Object header;
  TensorCell cell;
  Storage storage;
};

inline bool IsReadOnly(const Any& tensor) {
  const TensorObject* own = TensorObject::Of(tensor);
  return own && own->storage.is_read_only;
}

// The storage for a view of a tensor object.
Storage StorageOf(const Any& tensor);

inline const TensorCell& TensorOf(const Any& value) {
  return value.tag == kTensor ? CellOf<TensorCell>(value.object)
                              : *static_cast<TensorCell*>(value.pointer);
}

inline char* FirstByte(const TensorCell& tensor) {
  return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset);
}

inline bool IsComplex(DataType dtype) { return dtype.code == kComplex || dtype.code == kBcomplex; }

inline int64_t ElementBits(DataType dtype) { return int64_t{dtype.bits} * dtype.lanes; }

// Both throw on a negative extent or an overflow.
int64_t ElementCount(const TensorCell& tensor);
// The size of the elements when packed.
int64_t ByteSize(const TensorCell& tensor);

bool IsContiguous(const TensorCell& tensor);

// The bytes that a tensor can touch, relative to its first element: [first, second). Throws if that
// is more than an address can span.
std::pair<int64_t, int64_t> ReachOf(const TensorCell& tensor);

// Checks a builtin's shape and optional strides, and points into them. Has no data and no device.
TensorCell LayoutOf(const Any& shape, const Any& strides, DataType dtype);

// The memory that dropping this tensor would probably free.
int64_t OwnedBytes(Object* tensor);

// Copies the layout, fills in missing strides and folds the offset into the pointer.
Value MakeTensor(const TensorCell& layout, Storage storage);

inline Value MakeTensor(const TensorCell& layout, std::shared_ptr<void> owner) {
  return MakeTensor(layout, Storage{std::move(owner)});
}

inline Value BorrowTensor(const TensorCell& layout) { return MakeTensor(layout, Storage{}); }

// The tensor itself, or an object for a bare DLTensor*.
inline Value AsTensorObject(const Any& tensor) {
  return tensor.tag == kTensor ? Value(tensor) : BorrowTensor(TensorOf(tensor));
}

// Whether JavaScript has ever been given a tensor that is not in host memory.
inline std::atomic<bool> has_seen_device_tensor{false};

// Replaces an owned tensor that has an offset with a view that has none, since kernels read
// `data_ptr()` alone. Gives its packed device.
int32_t NormalizeTensor(Any& owned);

// Uninitialised and contiguous, whatever the prototype's strides.
Value AllocateTensor(const TensorCell& prototype);

// What TVMFFIEnvTensorAlloc calls.
int AllocateForCallee(TensorCell* prototype, ManagedTensor** out, void* error_context,
                      SetAllocationError set_error);

}  // namespace ffi_gen
