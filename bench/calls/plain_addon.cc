// The floors' calls, and a binding as one would write it by hand with Node-API.
#include <node_api.h>
#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

#include <cstring>

namespace {

napi_value Empty(napi_env, napi_callback_info) { return nullptr; }

napi_value Fail(napi_env env) {
  napi_throw_error(env, nullptr, "The call failed.");
  return nullptr;
}

bool ReadInteger(napi_env env, napi_value value, TVMFFIAny* cell) {
  cell->type_index = kTVMFFIInt;
  return napi_get_value_int64(env, value, &cell->v_int64) == napi_ok;
}

bool ReadTensor(napi_env env, napi_value value, TVMFFIAny* cell) {
  cell->type_index = kTVMFFITensor;
  return napi_unwrap(env, value, &cell->v_ptr) == napi_ok;
}

template <size_t kCount, bool (*Read)(napi_env, napi_value, TVMFFIAny*)>
napi_value Call(napi_env env, napi_callback_info info) {
  size_t count = kCount;
  napi_value values[kCount + 1];
  void* function;
  napi_get_cb_info(env, info, &count, values, nullptr, &function);
  TVMFFIAny cells[kCount + 1]{}, result{};
  for (size_t i = 0; i != kCount; ++i) {
    if (!Read(env, values[i], &cells[i])) return Fail(env);
  }
  if (TVMFFIFunctionCall(function, cells, kCount, &result) != 0) return Fail(env);
  napi_value integer = nullptr;
  if (result.type_index == kTVMFFIInt) napi_create_bigint_int64(env, result.v_int64, &integer);
  return integer;
}

// A wrapper for the tensor object at an address.
napi_value Wrap(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value value, wrapper;
  uint64_t address;
  bool lossless;
  napi_get_cb_info(env, info, &count, &value, nullptr, nullptr);
  napi_get_value_bigint_uint64(env, value, &address, &lossless);
  napi_create_object(env, &wrapper);
  napi_wrap(env, wrapper, reinterpret_cast<void*>(address), nullptr, nullptr, nullptr);
  return wrapper;
}

TVMFFIAny prepared[3];
void* prepared_function;

// Takes the addresses of a function, of its three tensors and of its stream on cuda:0.
napi_value Prepare(napi_env env, napi_callback_info info) {
  size_t count = 5;
  napi_value values[5];
  uint64_t addresses[5];
  bool lossless;
  napi_get_cb_info(env, info, &count, values, nullptr, nullptr);
  for (int i = 0; i < 5; ++i)
    napi_get_value_bigint_uint64(env, values[i], &addresses[i], &lossless);
  prepared_function = reinterpret_cast<void*>(addresses[0]);
  for (int i = 0; i < 3; ++i) {
    prepared[i].type_index = kTVMFFITensor;
    prepared[i].v_int64 = addresses[1 + i];
  }
  TVMFFIEnvSetStream(kDLCUDA, 0, reinterpret_cast<void*>(addresses[4]), nullptr);
  return nullptr;
}

// The least that any Node-API binding does: it reads no argument, and sets no stream.
napi_value CallPrepared(napi_env env, napi_callback_info) {
  TVMFFIAny result{};
  auto call = TVMFFIFunctionGetCellPtr(prepared_function)->safe_call;
  return call(prepared_function, prepared, 3, &result) == 0 ? nullptr : Fail(env);
}

// Calls a function without arguments on libuv's pool, and gives a promise.
napi_value CallAsync(napi_env env, napi_callback_info info) {
  struct Work {
    void* function;
    napi_deferred deferred;
    napi_async_work handle;
    TVMFFIAny result;
  };
  auto* work = new Work{};
  napi_value promise, name;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &work->function);
  napi_create_promise(env, &work->deferred, &promise);
  napi_create_string_utf8(env, "call", NAPI_AUTO_LENGTH, &name);
  auto run = [](napi_env, void* data) {
    auto* work = static_cast<Work*>(data);
    TVMFFIFunctionCall(work->function, nullptr, 0, &work->result);
  };
  auto finish = [](napi_env env, napi_status, void* data) {
    auto* work = static_cast<Work*>(data);
    napi_value undefined;
    napi_get_undefined(env, &undefined);
    napi_resolve_deferred(env, work->deferred, undefined);
    napi_delete_async_work(env, work->handle);
    delete work;
  };
  napi_create_async_work(env, nullptr, name, run, finish, work, &work->handle);
  napi_queue_async_work(env, work->handle);
  return promise;
}

void* Global(const char* name) {
  TVMFFIByteArray bytes{name, std::strlen(name)};
  void* function;
  TVMFFIFunctionGetGlobal(&bytes, &function);
  return function;
}

}  // namespace

NAPI_MODULE_INIT() {
  auto define = [&](const char* name, napi_callback callback, void* data) {
    napi_value function;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, data, &function);
    napi_set_named_property(env, exports, name, function);
  };
  define("empty", Empty, nullptr);
  define("prepare", Prepare, nullptr);
  define("callPrepared", CallPrepared, nullptr);
  define("wrap", Wrap, nullptr);
  define("nop", Call<0, ReadInteger>, Global("bench.nop"));
  define("nopAsync", CallAsync, Global("bench.nop"));
  define("add", Call<2, ReadInteger>, Global("bench.add"));
  define("tensors", Call<3, ReadTensor>, Global("bench.tensors"));
  return exports;
}
