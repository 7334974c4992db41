#include "tensor.h"

#include <algorithm>
#include <cstdlib>

#include "../cuda/memory.h"
#include "../cuda/ordering.h"
#include "../names.h"

namespace ffi_gen {
namespace {

// Other devices' `data` is an opaque handle, to which nothing can be added.
bool HasAddresses(Device device) {
  return IsHost(device) || device.type == kCuda || device.type == kCudaManaged ||
         device.type == kRocm;
}

int64_t TimesExtents(int64_t product, const TensorCell& tensor) {
  const int64_t* begin = tensor.shape;
  const int64_t* end = begin + std::max(tensor.ndim, 0);
  if (tensor.ndim < 0 || std::any_of(begin, end, [](int64_t extent) { return extent < 0; })) {
    throw Failure{"ValueError", "A tensor's shape cannot be negative."};
  }
  if (std::count(begin, end, 0)) return 0;
  for (const int64_t* extent = begin; extent != end; ++extent) {
    if (__builtin_mul_overflow(product, *extent, &product)) {
      throw Failure{"ValueError", "A tensor's size in bits must fit in 63 bits."};
    }
  }
  return product;
}

// Calls are not followed until memory is tracked, so the one that made this tensor was not.
void NoteFirstDeviceTensor(const Any& tensor) {
  has_seen_device_tensor = true;
  if (!TensorObject::Of(tensor)) cuda::StreamWork().Access(tensor, /*writes=*/true);
}

}  // namespace

void TensorObject::Delete(void* header, int flags) {
  TensorObject* tensor = Around(header);
  if (flags & kLastStrong) tensor->storage.~Storage();
  if (flags & kLastWeak) ::operator delete(tensor);
}

Storage StorageOf(const Any& tensor) {
  const TensorObject* own = TensorObject::Of(tensor);
  return own ? own->storage : Storage{std::make_shared<Value>(tensor)};
}

int64_t ElementCount(const TensorCell& tensor) { return TimesExtents(1, tensor); }

int64_t ByteSize(const TensorCell& tensor) {
  const int64_t bits = TimesExtents(ElementBits(tensor.dtype), tensor);
  return bits / 8 + (bits % 8 != 0);
}

TensorCell LayoutOf(const Any& shape, const Any& strides, DataType dtype) {
  const ShapeCell& extents = CellOf<ShapeCell>(shape.object);
  const int32_t rank = extents.size;
  TensorCell layout{nullptr, {}, rank, dtype, const_cast<int64_t*>(extents.data), nullptr, 0};
  if (std::any_of(layout.shape, layout.shape + rank, [](int64_t extent) { return extent < 0; })) {
    throw Failure{kRangeError, "A tensor's shape cannot be negative, got " + ShapeText(layout)};
  }
  // JavaScript reads a shape back as numbers.
  if (std::any_of(layout.shape, layout.shape + rank, [](int64_t extent) { return extent >> 53; })) {
    throw Failure{kRangeError, "A tensor's extents must be below 2^53, got " + ShapeText(layout)};
  }
  const bool is_void = dtype.code == kOpaqueHandle && dtype.bits == 0 && dtype.lanes == 0;
  if (ElementBits(dtype) == 0 && !is_void) {
    throw Failure{kTypeError, "A tensor's dtype must have bits and lanes, got " + NameOf(dtype)};
  }
  if (strides.tag != kNone) {
    const ShapeCell& steps = CellOf<ShapeCell>(strides.object);
    if (steps.size != extents.size) {
      throw Failure{kTypeError, "A tensor of shape " + ShapeText(layout) + " takes " +
                                    std::to_string(rank) + " strides, one for each axis, got " +
                                    std::to_string(steps.size)};
    }
    layout.strides = const_cast<int64_t*>(steps.data);
  }
  ByteSize(layout);
  return layout;
}

bool IsContiguous(const TensorCell& tensor) {
  if (!tensor.strides || ByteSize(tensor) == 0) return true;
  int64_t expected = 1;
  for (int axis = tensor.ndim; axis-- > 0;) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != expected) return false;
    expected *= tensor.shape[axis];
  }
  return true;
}

std::pair<int64_t, int64_t> ReachOf(const TensorCell& tensor) {
  if (IsContiguous(tensor)) return {0, ByteSize(tensor)};
  const int64_t bits = ElementBits(tensor.dtype);
  __int128 lowest = 0, highest = 0;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    const __int128 step = __int128{tensor.shape[axis] - 1} * tensor.strides[axis];
    (step < 0 ? lowest : highest) += step;
    if (highest - lowest >= INT64_MAX / bits) throw Failure{"ValueError", kOutsideMemory};
  }
  return {(lowest * bits - 7) / 8, ((highest + 1) * bits + 7) / 8};
}

int64_t OwnedBytes(Object* tensor) {
  // Bounded, since a view's shape can claim any size.
  constexpr int64_t kLargest = int64_t{1} << 32;
  const TensorCell& cell = CellOf<TensorCell>(tensor);
  try {
    return IsContiguous(cell) ? std::min(ByteSize(cell), kLargest) : 0;
  } catch (const Failure&) {
    return 0;
  }
}

Value MakeTensor(const TensorCell& layout, Storage storage) {
  void* block = ::operator new(sizeof(TensorObject) + 2 * sizeof(int64_t) * layout.ndim);
  auto* object = new (block) TensorObject{
      nullptr, {kOneReference, kTensor, 0, TensorObject::Delete}, layout, std::move(storage)};
  TensorCell& tensor = object->cell;
  tensor.shape = reinterpret_cast<int64_t*>(object + 1);
  tensor.strides = tensor.shape + tensor.ndim;
  uint64_t packed_stride = 1;
  for (int axis = tensor.ndim; axis-- > 0;) {
    tensor.shape[axis] = layout.shape[axis];
    tensor.strides[axis] = layout.strides ? layout.strides[axis] : packed_stride;
    packed_stride *= layout.shape[axis];
  }
  if (HasAddresses(tensor.device)) {
    tensor.data = FirstByte(layout);
    tensor.byte_offset = 0;
  }
  return Value::Adopt(&object->header);
}

int32_t NormalizeTensor(Any& owned) {
  const TensorCell& tensor = TensorOf(owned);
  if ((tensor.byte_offset != 0 && HasAddresses(tensor.device)) ||
      (!tensor.strides && tensor.ndim > 0)) {
    Value view = MakeTensor(tensor, StorageOf(owned));
    Value::Adopt(std::exchange(owned, view.Release()));
  }
  const int32_t device = PackDevice(TensorOf(owned).device);
  if (device != 0 && !cuda::IsInUse()) NoteFirstDeviceTensor(owned);
  return device;
}

Value AllocateTensor(const TensorCell& prototype) {
  TensorCell layout = prototype;
  layout.strides = nullptr;
  layout.byte_offset = 0;
  const size_t size = ByteSize(layout);
  if (layout.device.type == kCuda || layout.device.type == kCudaHost) {
    cuda::Allocation memory = cuda::Allocate(layout.device, size);
    layout.data = memory.data;
    return MakeTensor(layout, std::move(memory.storage));
  }
  if (layout.device.type != kCpu) {
    throw Failure{"ValueError", "ffi-gen allocates on cpu, cuda and cuda_host only, not on " +
                                    NameOf(layout.device) + "."};
  }
  // Aligning by hand is several times as fast as aligned_alloc.
  void* block = std::malloc(size + kHostAlignment);
  if (!block) {
    throw Failure{"MemoryError",
                  "Cannot allocate " + std::to_string(size) + " bytes of host memory."};
  }
  layout.data = static_cast<char*>(block) + (-reinterpret_cast<uintptr_t>(block) % kHostAlignment);
  return MakeTensor(layout, std::shared_ptr<void>(block, std::free));
}

int AllocateForCallee(TensorCell* prototype, ManagedTensor** out, void* error_context,
                      SetAllocationError set_error) {
  try {
    Check(tvm.TensorToDLPackVersioned(AllocateTensor(*prototype)->object, out));
    return 0;
  } catch (...) {
    const Value error = CurrentError();
    const ErrorCell& cell = CellOf<ErrorCell>(error->object);
    set_error(error_context, std::string(TextOf(cell.kind)).c_str(),
              std::string(TextOf(cell.message)).c_str());
    return -1;
  }
}

}  // namespace ffi_gen
