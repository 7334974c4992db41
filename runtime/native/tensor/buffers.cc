// Tensors over JavaScript's memory, and JavaScript buffers over a tensor's.
#include <dlfcn.h>

#include "../operation.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

// A Node-API reference keeps an ArrayBuffer alive, but not its memory: a transfer moves that
// away, and a worker's end frees it. V8's backing store is the memory itself, so we take a share
// of it where the host is Node. These two members have had this shape since Node 14.
std::shared_ptr<void> ShareBackingStore(napi_env env, napi_value buffer) {
  using GetBackingStore = std::shared_ptr<void> (*)(napi_value self);
  static void* const of_plain = dlsym(RTLD_DEFAULT, "_ZN2v811ArrayBuffer15GetBackingStoreEv");
  static void* const of_shared =
      dlsym(RTLD_DEFAULT, "_ZN2v817SharedArrayBuffer15GetBackingStoreEv");
  bool is_plain = false;
  napi_is_arraybuffer(env, buffer, &is_plain);
  void* member = is_plain ? of_plain : of_shared;
  return member ? reinterpret_cast<GetBackingStore>(member)(buffer) : nullptr;
}

class PinnedBuffer {
 public:
  PinnedBuffer(std::shared_ptr<JsThread> thread, std::shared_ptr<void> store)
      : thread_(std::move(thread)), store_(std::move(store)) {
    ++thread_->held_values;
  }
  ~PinnedBuffer() { --thread_->held_values; }

 private:
  std::shared_ptr<JsThread> thread_;
  std::shared_ptr<void> store_;
};

std::shared_ptr<void> Pin(Context& context, napi_value buffer) {
  if (auto store = context.has_v8 ? ShareBackingStore(context.env, buffer) : nullptr) {
    return std::make_shared<PinnedBuffer>(context.thread, std::move(store));
  }
  return std::make_shared<JsReference>(context.thread, buffer);
}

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
  cell = in.context().KeepTemporary(MakeTensor(layout, Pin(in.context(), buffer)));
  return nullptr;
}

napi_value AddressOfArray(const Operands& in) {
  void* data = nullptr;
  napi_value address = nullptr;
  napi_get_typedarray_info(in.env, in[0], nullptr, nullptr, &data, nullptr, nullptr);
  napi_create_bigint_uint64(in.env, reinterpret_cast<uintptr_t>(data), &address);
  return address;
}

// An ArrayBuffer over a contiguous host tensor, which it keeps alive.
napi_value GetTensorBuffer(const Operands& in) {
  const Any& cell = in.Cell(0);
  const TensorCell& tensor = TensorOf(cell);
  napi_finalize release = [](napi_env, void*, void* object) {
    tvm.ObjectDecRef(static_cast<Object*>(object));
  };
  napi_value buffer;
  if (napi_create_external_arraybuffer(in.env, tensor.data, ByteSize(tensor), release, cell.object,
                                       &buffer) != napi_ok) {
    throw Failure{kRangeError,
                  "This host cannot make an ArrayBuffer over that much native memory."};
  }
  tvm.ObjectIncRef(cell.object);
  return buffer;
}

}  // namespace

void ExportBuffers(napi_env env, napi_value exports) {
  Export<PutTypedArray>(env, exports, "putTypedArray");
  Export<AddressOfArray>(env, exports, "addressOf");
  Export<GetTensorBuffer>(env, exports, "getTensorBuffer");
}

}  // namespace ffi_gen
