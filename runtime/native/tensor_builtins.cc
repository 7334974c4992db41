// What the Tensor class asks of native code.
#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "builtins.h"
#include "cuda/memory.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

int64_t* ExtentsOf(const Any& shape) {
  return shape.tag == kNone ? nullptr : const_cast<int64_t*>(CellOf<ShapeCell>(shape.object).data);
}

TensorCell LayoutOf(const Any& shape, const Any& strides, DataType dtype, Device device) {
  int32_t rank = CellOf<ShapeCell>(shape.object).size;
  TensorCell layout{nullptr, device, rank, dtype, ExtentsOf(shape), ExtentsOf(strides), 0};
  ByteSize(layout);
  return layout;
}

// The bytes that a tensor can touch, relative to its first element: [first, second).
std::pair<__int128, __int128> ReachOf(const TensorCell& tensor) {
  if (IsContiguous(tensor)) return {0, ByteSize(tensor)};
  __int128 lowest = 0, highest = 0;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    __int128 step = static_cast<__int128>(tensor.shape[axis] - 1) * tensor.strides[axis];
    (step < 0 ? lowest : highest) += step;
  }
  int64_t bits = ElementBits(tensor.dtype);
  return {(lowest * bits - 7) / 8, ((highest + 1) * bits + 7) / 8};
}

// (base, shape, strides, dtype, byteOffset)
Value View(const Any* args) {
  const TensorCell& base = TensorOf(args[0]);
  TensorCell view = LayoutOf(args[1], args[2], args[3].dtype, base.device);
  const int64_t offset = args[4].integer;
  auto [base_begin, base_end] = ReachOf(base);
  auto [begin, end] = ReachOf(view);
  if (begin != end && (offset + begin < base_begin || offset + end > base_end)) {
    throw Failure{"ValueError", "The view reaches outside the memory of its tensor."};
  }
  view.data = base.data;
  view.byte_offset = base.byte_offset + offset;
  return MakeTensor(view, std::make_shared<Value>(args[0]));
}

// (data, shape, strides, dtype, device)
Value FromPointer(const Any* args) {
  TensorCell layout = LayoutOf(args[1], args[2], args[3].dtype, args[4].device);
  layout.data = args[0].pointer;
  return BorrowTensor(layout);
}

// (shape, dtype, device, zeroed)
Value AllocateBuiltin(const Any* args) {
  Value tensor = AllocateTensor(LayoutOf(args[0], Any{}, args[1].dtype, args[2].device));
  const TensorCell& cell = TensorOf(*tensor);
  if (args[3].integer && ByteSize(cell) > 0) {
    if (IsHost(cell.device)) {
      std::memset(cell.data, 0, ByteSize(cell));
    } else {
      cuda::Zero(cell.device.id, cell.data, ByteSize(cell));
    }
  }
  return tensor;
}

// [shape, strides, dtype, device, data]
Value Describe(const Any* args) {
  const TensorCell& tensor = TensorOf(args[0]);
  auto list = [&](const int64_t* values) {
    std::vector<Value> elements;
    for (int axis = 0; axis < tensor.ndim; ++axis) elements.push_back(Integer(values[axis]));
    return MakeArray(elements);
  };
  Any dtype = Tagged(kDataType, 0), device = Tagged(kDevice, 0);
  dtype.dtype = tensor.dtype;
  device.device = tensor.device;
  return MakeArray({list(tensor.shape), list(tensor.strides), dtype, device, Pointer(tensor.data)});
}

// The tensor is ours from here on, so a refusal frees it.
Value FromDlpack(const Any* args) {
  auto* managed = static_cast<ManagedTensor*>(args[0].pointer);
  if (!managed) throw Failure{"ValueError", "__dlpack__() returned a null address."};
  std::shared_ptr<ManagedTensor> owner(managed, [](ManagedTensor* self) {
    if (self->deleter) self->deleter(self);
  });
  if (managed->major != 1) {
    throw Failure{"ValueError",
                  "ffi-gen reads DLPack 1.x, not " + std::to_string(managed->major) + ".x."};
  }
  if (managed->flags & kPaddedSubByteFlag) {
    throw Failure{"ValueError", "TVM-FFI cannot represent a padded sub-byte DLPack tensor."};
  }
  ByteSize(managed->tensor);
  return MakeTensor(managed->tensor,
                    cuda::OutlastQueuedWork(owner, managed->tensor.device, managed->tensor.data));
}

Value ToDlpack(const Any* args) {
  ManagedTensor* managed;
  Check(tvm.TensorToDLPackVersioned(args[0].object, &managed));
  return Pointer(managed);
}

// The packed device of the first tensor off the host, depth first. Lists can be cyclic or deep.
Value FirstDevice(const Any* args) {
  std::vector<Value> pending{args[0]};
  std::unordered_set<Object*> seen;
  while (!pending.empty()) {
    Value value = std::move(pending.back());
    pending.pop_back();
    if (value->tag == kTensor) {
      if (int32_t device = PackDevice(TensorOf(*value).device)) return Integer(device);
    } else if ((value->tag == kArray || value->tag == kList) && seen.insert(value->object).second) {
      const SequenceCell& sequence = CellOf<SequenceCell>(value->object);
      for (int64_t i = sequence.size; i-- > 0;) {
        if (sequence.data[i].tag >= kTensor) pending.emplace_back(sequence.data[i]);
      }
    } else if ((value->tag == kMap || value->tag == kDict) && seen.insert(value->object).second) {
      std::vector<Value> entries = EntriesOf(*value);
      pending.insert(pending.end(), entries.rbegin(), entries.rend());
    }
  }
  return Integer(0);
}

}  // namespace

void AddTensorBuiltins(Builtins& builtins) {
  builtins.insert({{"view", View},
                   {"fromPointer", FromPointer},
                   {"allocate", AllocateBuiltin},
                   {"describe", Describe},
                   {"fromDlpack", FromDlpack},
                   {"toDlpack", ToDlpack},
                   {"firstDevice", FirstDevice}});
}

}  // namespace ffi_gen
