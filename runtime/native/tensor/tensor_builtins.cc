// What the Tensor class asks of native code.
#include <cstring>
#include <unordered_set>

#include "../builtins.h"
#include "../cuda/memory.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

constexpr uint64_t kReadOnlyFlag = 1;

Value FromPointer(const Any* args) {
  TensorCell layout = LayoutOf(args[1], args[2], args[3].dtype);
  layout.data = args[0].pointer;
  layout.device = args[4].device;
  return BorrowTensor(layout);
}

Value AllocateBuiltin(const Any* args) {
  TensorCell layout = LayoutOf(args[0], Any{}, args[1].dtype);
  layout.device = args[2].device;
  Value tensor = AllocateTensor(layout);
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

// [shape, strides, dtype, device, data, isContiguous, isReadOnly, size, byteSize]
Value Describe(const Any* args) {
  const TensorCell& tensor = TensorOf(args[0]);
  auto list = [&](const int64_t* values) {
    std::vector<Value> elements;
    for (int axis = 0; axis < tensor.ndim; ++axis) elements.push_back(Real(values[axis]));
    return MakeArray(elements);
  };
  Any dtype = Tagged(kDataType, 0);
  dtype.dtype = tensor.dtype;
  return MakeArray({list(tensor.shape), list(tensor.strides), dtype, ViewOf(tensor.device),
                    Pointer(tensor.data), Boolean(IsContiguous(tensor)),
                    Boolean(IsReadOnly(args[0])), Real(ElementCount(tensor)),
                    Real(ByteSize(tensor))});
}

// The tensor is ours from here on, so a rejection frees it.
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
  Storage storage{cuda::OutlastQueuedWork(owner, managed->tensor.device, managed->tensor.data)};
  storage.is_read_only = managed->flags & kReadOnlyFlag;
  return MakeTensor(managed->tensor, std::move(storage));
}

Value ToDlpack(const Any* args) {
  ManagedTensor* managed;
  Check(tvm.TensorToDLPackVersioned(args[0].object, &managed));
  if (IsReadOnly(args[0])) managed->flags |= kReadOnlyFlag;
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
  builtins.insert({
      {"fromPointer",
       {FromPointer,
        "Tensor.fromPointer(data: pointer, shape, strides: optionalShape, dtype, device): tensor"}},
      {"allocate", {AllocateBuiltin, "Tensor.empty(shape, dtype, device, zeroed: bool): tensor"}},
      {"describe", {Describe, "Tensor(this: handle): any"}},
      {"fromDlpack", {FromDlpack, "__dlpack__(address: pointer): tensor"}},
      {"toDlpack", {ToDlpack, "Tensor.__dlpack__(this: keptTensor): pointer"}},
      {"firstDevice", {FirstDevice, "Choosing a stream(container: handle): int32"}},
  });
}

}  // namespace ffi_gen
