// What the Tensor class asks of native code.
#include <cstring>

#include "../builtins.h"
#include "../cuda/driver.h"
#include "../cuda/memory.h"
#include "../cuda/ordering.h"
#include "tensor.h"
#include "walk.h"

namespace ffi_gen {
namespace {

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
      cuda::Zero(*tensor);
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
  Storage storage{cuda::OutlastQueuedWork(owner, managed->tensor)};
  storage.is_read_only = managed->flags & kReadOnlyTensorFlag;
  return MakeTensor(managed->tensor, std::move(storage));
}

Value ToDlpack(const Any* args) {
  ManagedTensor* managed;
  Check(tvm.TensorToDLPackVersioned(args[0].object, &managed));
  if (IsReadOnly(args[0])) managed->flags |= kReadOnlyTensorFlag;
  return Pointer(managed);
}

Value DeviceInContainer(const Any* args) {
  // A program that has only host tensors should not pay for the size of its containers.
  const bool uses_devices = has_seen_device_tensor || cuda::IsDriverOpen();
  return Integer(uses_devices ? FirstDevice(args, 1) : 0);
}

Value AwaitQueuedWork(const Any* args) {
  cuda::AwaitOnHost(TensorOf(args[0]), /*writes=*/true);
  return {};
}

Value IsOnGpu(const Any* args) {
  const TensorCell& tensor = TensorOf(args[0]);
  return Boolean(cuda::IsCudaMemory(tensor.device) && !cuda::RegionsOf(tensor).empty());
}

// Notes that the producer of a foreign GPU tensor may still be writing to it on that stream.
Value NoteProducer(const Any* args) {
  const TensorCell& tensor = TensorOf(args[0]);
  cuda::StreamWork work;
  work.AddStream(tensor.device.id, args[1].pointer);
  work.Access(args[0], /*writes=*/true);
  return {};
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
      {"awaitQueuedWork", {AwaitQueuedWork, "Reading a Tensor(this: handle): void"}},
      {"isOnGpu", {IsOnGpu, "A foreign tensor(this: handle): bool"}},
      {"noteProducer", {NoteProducer, "A foreign tensor(this: handle, stream: pointer): void"}},
      {"toDlpack", {ToDlpack, "Tensor.__dlpack__(this: keptTensor): pointer"}},
      {"firstDevice", {DeviceInContainer, "Choosing a stream(container: handle): int32"}},
  });
}

}  // namespace ffi_gen
