#include <node_api.h>

#include "builtins.h"
#include "call/signals.h"
#include "library/exit.h"
#include "operation.h"
#include "os/threads.h"

namespace ffi_gen {
namespace {

const Builtins& AllBuiltins() {
  static const Builtins* all = [] {
    auto* builtins = new Builtins;
    AddTensorBuiltins(*builtins);
    AddViewBuiltins(*builtins);
    AddConversionBuiltins(*builtins);
    AddCopyBuiltins(*builtins);
    AddRegistryBuiltins(*builtins);
    AddReleaseBuiltins(*builtins);
    AddObjectBuiltins(*builtins);
    AddLibraryBuiltins(*builtins);
    cuda::AddDeviceBuiltins(*builtins);
    cuda::AddStreamBuiltins(*builtins);
    cuda::AddGraphBuiltins(*builtins);
    return builtins;
  }();
  return *all;
}

napi_value Attach(const Operands& in) {
  Context::Attach(in.env, in[0], os::IsMainThread(), in.Bool(1));
  return nullptr;
}

napi_value Open(const Operands& in) {
  const bool is_open = OpenTvmFfi(in.Text(0));
  if (is_open) RegisterSignalCheck();
  return in.Number(is_open);
}

napi_value BuiltinSignatures(const Operands& in) {
  napi_value signatures;
  napi_create_object(in.env, &signatures);
  for (const auto& [name, builtin] : AllBuiltins()) {
    napi_set_property(in.env, signatures, in.String(name), in.String(builtin.signature));
  }
  return signatures;
}

napi_value CreateBuiltin(const Operands& in) {
  BuiltinBody body = AllBuiltins().at(in.Text(1)).body;
  in.Cell(0) = MakeFunction([body](const Any* args, int32_t) { return body(args); }).Release();
  return nullptr;
}

napi_value ReleaseHandle(napi_env env, napi_callback_info) {
  Context& context = Context::Of(env);
  context.Release(context.header->released);
  return nullptr;
}

napi_value Track(const Operands& in) {
  Object*& slot = in.context().header->nursery[in.Int(1)];
  in.context().Track(in[0], slot);
  slot = nullptr;
  return nullptr;
}

napi_value Untrack(const Operands& in) {
  in.context().Untrack(in[0]);
  return nullptr;
}

napi_value ReleaseCollected(const Operands& in) {
  in.context().ReleaseCollected();
  return nullptr;
}

napi_value CountLive(const Operands& in) {
  Context& context = in.context();
  return in.Number(context.tracked_count() + context.thread->held_values +
                   context.header->temporaries + context.header->deferred);
}

napi_value PrepareExit(const Operands& in) {
  GuardExit(in.context().thread->is_main());
  return nullptr;
}

}  // namespace
}  // namespace ffi_gen

NAPI_MODULE_INIT() {
  using namespace ffi_gen;
  Export<Attach>(env, exports, "attach");
  Export<Open>(env, exports, "open");
  Export<BuiltinSignatures>(env, exports, "builtinSignatures");
  Export<CreateBuiltin>(env, exports, "createBuiltin");
  Export(env, exports, "release", ReleaseHandle);
  Export<Track>(env, exports, "track");
  Export<Untrack>(env, exports, "untrack");
  Export<ReleaseCollected>(env, exports, "releaseCollected");
  Export<CountLive>(env, exports, "countLive");
  Export<PrepareExit>(env, exports, "prepareExit");
  ExportCalls(env, exports);
  ExportAsyncCalls(env, exports);
  ExportFunctionNames(env, exports);
  ExportInlineValues(env, exports);
  ExportSignals(env, exports);
  ExportCallbacks(env, exports);
  ExportValues(env, exports);
  ExportBuffers(env, exports);
  ExportNames(env, exports);
  return exports;
}
