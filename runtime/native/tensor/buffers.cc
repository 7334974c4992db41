// Tensors over JavaScript's memory, and JavaScript buffers over a tensor's.
#include "buffers.h"

#include <unordered_set>

#include "../library/exit.h"
#include "../operation.h"
#include "../os/symbols.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

// A Node-API reference keeps an ArrayBuffer alive, but not its memory: a transfer moves that
// away, and a worker's end frees it. V8's backing store is the memory itself, so we take a share
// of it where the host is Node. These two members have had this shape since Node 14.
std::shared_ptr<void> ShareBackingStore(napi_env env, napi_value buffer) {
  using GetBackingStore = std::shared_ptr<void> (*)(napi_value self);
  static void* const of_plain = os::FindGlobalSymbol("_ZN2v811ArrayBuffer15GetBackingStoreEv");
  static void* const of_shared =
      os::FindGlobalSymbol("_ZN2v817SharedArrayBuffer15GetBackingStoreEv");
  bool is_plain = false;
  napi_is_arraybuffer(env, buffer, &is_plain);
  void* member = is_plain ? of_plain : of_shared;
  return member ? reinterpret_cast<GetBackingStore>(member)(buffer) : nullptr;
}

class HeldBuffer {
 public:
  HeldBuffer(std::shared_ptr<JsThread> thread, std::shared_ptr<void> store)
      : thread_(std::move(thread)), store_(std::move(store)) {
    ++thread_->held_values;
  }
  ~HeldBuffer() {
    --thread_->held_values;
    // A library's statics are destroyed after V8 has freed the allocator that a store returns to.
    if (IsExitPlanned()) new std::shared_ptr<void>(std::move(store_));
  }

 private:
  std::shared_ptr<JsThread> thread_;
  std::shared_ptr<void> store_;
};

// Operands: the target cell, whose payload holds the dtype, and a typed array.
napi_value PutTypedArray(const Operands& in) {
  size_t length = 0;
  void* data = nullptr;
  napi_value buffer;
  if (napi_get_typedarray_info(in.env, in[1], nullptr, &length, &data, &buffer, nullptr) !=
      napi_ok) {
    throw Failure{"Error", "This host cannot share that kind of typed array with native code."};
  }
  Any& cell = in.Cell(0);
  int64_t shape = length;
  TensorCell layout{data, {kCpu, 0}, 1, cell.dtype, &shape, nullptr, 0};
  cell = in.context().KeepTemporary(MakeTensor(layout, HoldBuffer(in.context(), buffer)));
  return nullptr;
}

napi_value AddressOfArray(const Operands& in) {
  void* data = nullptr;
  napi_value address = nullptr;
  napi_get_typedarray_info(in.env, in[0], nullptr, nullptr, &data, nullptr, nullptr);
  napi_create_bigint_uint64(in.env, reinterpret_cast<uintptr_t>(data), &address);
  return address;
}

// Keeps a tensor alive for an ArrayBuffer over its memory.
struct BufferOwner {
  Value tensor;
  // Expires as soon as the collector frees the buffer. Finalizers wait for the event loop.
  std::weak_ptr<void> store;

  static std::unordered_set<BufferOwner*>& OnThisThread() {
    static thread_local std::unordered_set<BufferOwner*> owners;
    return owners;
  }

  // Keeps memory flat in a loop that never returns to the event loop.
  static void ReleaseCollected(size_t new_bytes) {
    constexpr size_t kBytesPerBuffer = 1024, kBytesBetweenSweeps = size_t{4} << 20;
    static thread_local size_t unswept_bytes = 0;
    if ((unswept_bytes += new_bytes + kBytesPerBuffer) < kBytesBetweenSweeps) return;
    unswept_bytes = 0;
    // Released after the loop, since a deleter can call back into JavaScript.
    std::vector<Value> released;
    auto& owners = OnThisThread();
    for (auto owner = owners.begin(); owner != owners.end();) {
      const bool is_collected = (*owner)->store.expired();
      if (is_collected) released.push_back(std::move((*owner)->tensor));
      owner = is_collected ? owners.erase(owner) : std::next(owner);
    }
  }

  static void Finalize(napi_env, void*, void* self) {
    auto* owner = static_cast<BufferOwner*>(self);
    OnThisThread().erase(owner);
    // When a thread ends, native code may still hold a typed array over the buffer.
    if (!owner->store.expired()) owner->tensor.Release();
    delete owner;
  }
};

// An ArrayBuffer over a contiguous host tensor, which it keeps alive.
napi_value GetTensorBuffer(const Operands& in) {
  auto owner = std::make_unique<BufferOwner>(BufferOwner{in.Cell(0), {}});
  const TensorCell& tensor = TensorOf(*owner->tensor);
  BufferOwner::ReleaseCollected(ByteSize(tensor));
  napi_value buffer;
  if (napi_create_external_arraybuffer(in.env, tensor.data, ByteSize(tensor), BufferOwner::Finalize,
                                       owner.get(), &buffer) != napi_ok) {
    throw Failure{kRangeError,
                  "This host cannot make an ArrayBuffer over that much native memory."};
  }
  if (in.context().has_v8) owner->store = ShareBackingStore(in.env, buffer);
  if (!owner->store.expired()) BufferOwner::OnThisThread().insert(owner.get());
  owner.release();
  return buffer;
}

}  // namespace

std::shared_ptr<void> HoldBuffer(Context& context, napi_value buffer) {
  if (auto store = context.has_v8 ? ShareBackingStore(context.env, buffer) : nullptr) {
    return std::make_shared<HeldBuffer>(context.thread, std::move(store));
  }
  return std::make_shared<JsReference>(context.thread, buffer);
}

void ExportBuffers(napi_env env, napi_value exports) {
  Export<PutTypedArray>(env, exports, "putTypedArray");
  Export<AddressOfArray>(env, exports, "addressOf");
  Export<GetTensorBuffer>(env, exports, "getTensorBuffer");
}

}  // namespace ffi_gen
