// The functions that the addon exports to JavaScript. Only the runtime's own code calls them.
#pragma once

#include <node_api.h>

#include <string>

#include "call/context.h"

namespace ffi_gen {

class Operands {
 public:
  Operands(napi_env env, napi_callback_info info) : env(env) {
    size_t count = kMaximum;
    napi_get_cb_info(env, info, &count, values_, nullptr, nullptr);
  }

  Context& context() const { return Context::Of(env); }
  napi_value operator[](int index) const { return values_[index]; }

  int32_t Int(int index) const {
    int32_t value = 0;
    napi_get_value_int32(env, values_[index], &value);
    return value;
  }
  bool Bool(int index) const {
    bool value = false;
    napi_get_value_bool(env, values_[index], &value);
    return value;
  }
  // The object whose address is this operand and the next, low half first.
  Object* Address(int index) const {
    const uint64_t low = static_cast<uint32_t>(Int(index));
    const uint64_t high = static_cast<uint32_t>(Int(index + 1));
    return reinterpret_cast<Object*>(high << 32 | low);
  }
  // The cell at the word that an operand names.
  Any& Cell(int index) const { return context().At<Any>(Int(index)); }
  std::string Text(int index) const;

  napi_value Number(double value) const;
  napi_value String(std::string_view text) const;

  const napi_env env;

 private:
  static constexpr size_t kMaximum = 5;
  napi_value values_[kMaximum];
};

// JavaScript's own error for kTypeError and kRangeError, and null for any other kind.
napi_value CallersError(const Operands& in, std::string_view kind, std::string_view message);

// Throws the exception being handled into JavaScript.
void ThrowIntoJavaScript(napi_env env);

void Export(napi_env env, napi_value exports, const char* name, napi_callback callback);

template <napi_value (*Body)(const Operands&)>
void Export(napi_env env, napi_value exports, const char* name) {
  Export(env, exports, name, [](napi_env env, napi_callback_info info) -> napi_value {
    try {
      return Body(Operands(env, info));
    } catch (...) {
      ThrowIntoJavaScript(env);
      return nullptr;
    }
  });
}

void ExportCalls(napi_env env, napi_value exports);
void ExportAsyncCalls(napi_env env, napi_value exports);
void ExportFunctionNames(napi_env env, napi_value exports);
void ExportInlineValues(napi_env env, napi_value exports);
void ExportSignals(napi_env env, napi_value exports);
void ExportCallbacks(napi_env env, napi_value exports);
void ExportValues(napi_env env, napi_value exports);
void ExportBuffers(napi_env env, napi_value exports);
void ExportNames(napi_env env, napi_value exports);

}  // namespace ffi_gen
