#include "tensor.h"

#include <algorithm>
#include <cstdlib>

#include "../cuda/memory.h"
#include "../names.h"

namespace ffi_gen {
namespace {

// One allocation: the extents and the strides follow it.
struct OwnedTensor {
  ManagedTensor managed;
  std::shared_ptr<void> memory;
};

// Other devices' `data` is an opaque handle, to which nothing can be added.
bool HasAddresses(Device device) {
  return IsHost(device) || device.type == kCuda || device.type == kCudaManaged ||
         device.type == kRocm;
}

ManagedTensor* Manage(const TensorCell& layout, std::shared_ptr<void> memory) {
  void* block = ::operator new(sizeof(OwnedTensor) + 2 * sizeof(int64_t) * layout.ndim);
  auto* owned = new (block) OwnedTensor{{1, 0, block, nullptr, 0, layout}, std::move(memory)};
  owned->managed.deleter = [](ManagedTensor* self) {
    void* block = self->manager;
    static_cast<OwnedTensor*>(block)->~OwnedTensor();
    ::operator delete(block);
  };
  TensorCell& tensor = owned->managed.tensor;
  tensor.shape = reinterpret_cast<int64_t*>(owned + 1);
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
  return &owned->managed;
}

Value Import(ManagedTensor* managed) {
  Object* tensor;
  if (tvm.TensorFromDLPackVersioned(managed, 0, 0, &tensor) != 0) {
    managed->deleter(managed);
    throw AlreadyRaised{};
  }
  return Value::Adopt(tensor);
}

ManagedTensor* Allocate(TensorCell layout) {
  const size_t size = ByteSize(layout);
  std::shared_ptr<void> memory;
  if (layout.device.type == kCpu) {
    // Aligning by hand is several times as fast as aligned_alloc.
    void* block = std::malloc(size + kHostAlignment);
    if (!block)
      throw Failure{"MemoryError",
                    "Cannot allocate " + std::to_string(size) + " bytes of host memory."};
    memory.reset(block, std::free);
    layout.data =
        static_cast<char*>(block) + (-reinterpret_cast<uintptr_t>(block) % kHostAlignment);
  } else if (layout.device.type == kCuda || layout.device.type == kCudaHost) {
    memory = cuda::Allocate(layout.device, size);
    layout.data = memory.get();
  } else {
    throw Failure{"ValueError", "ffi-gen allocates on cpu, cuda and cuda_host only, not on " +
                                    NameOf(layout.device) + "."};
  }
  layout.strides = nullptr;
  layout.byte_offset = 0;
  return Manage(layout, std::move(memory));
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

}  // namespace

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
  if (ElementBits(dtype) == 0 && NameOf(dtype) != "void") {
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

Value MakeTensor(const TensorCell& layout, std::shared_ptr<void> memory) {
  return Import(Manage(layout, std::move(memory)));
}

int32_t NormalizeTensor(Any& owned) {
  const TensorCell& tensor = TensorOf(owned);
  if ((tensor.byte_offset != 0 && HasAddresses(tensor.device)) ||
      (!tensor.strides && tensor.ndim > 0)) {
    Value view = MakeTensor(tensor, std::make_shared<Value>(owned));
    Value::Adopt(std::exchange(owned, view.Release()));
  }
  return PackDevice(TensorOf(owned).device);
}

Value AllocateTensor(const TensorCell& prototype) { return Import(Allocate(prototype)); }

int AllocateForCallee(TensorCell* prototype, ManagedTensor** out, void*, SetAllocationError) {
  // TVM-FFI's own `set_error` raises on this thread too, and ours keeps the error whole.
  Any ignored;
  return Guard(&ignored, [&] {
    *out = Allocate(*prototype);
    return Value();
  });
}

}  // namespace ffi_gen
