#include "operation.h"

namespace ffi_gen {

std::string Operands::Text(int index) const {
  size_t size = 0;
  napi_get_value_string_utf8(env, values_[index], nullptr, 0, &size);
  std::string text(size, '\0');
  napi_get_value_string_utf8(env, values_[index], text.data(), size + 1, &size);
  return text;
}

napi_value Operands::Number(double value) const {
  napi_value number = nullptr;
  napi_create_double(env, value, &number);
  return number;
}

napi_value Operands::String(std::string_view text) const {
  // V8 aborts on some lengths above its limit instead of failing.
  constexpr size_t kLongestString = (1 << 29) - 24;
  napi_value string;
  if (text.size() > kLongestString || napi_create_string_utf8(env, text.empty() ? "" : text.data(),
                                                              text.size(), &string) != napi_ok) {
    throw Failure{kRangeError, "A native string is too long for JavaScript."};
  }
  return string;
}

napi_value CallersError(const Operands& in, std::string_view kind, std::string_view message) {
  napi_value error = nullptr;
  if (kind == kTypeError) napi_create_type_error(in.env, nullptr, in.String(message), &error);
  if (kind == kRangeError) napi_create_range_error(in.env, nullptr, in.String(message), &error);
  return error;
}

void ThrowIntoJavaScript(napi_env env) {
  try {
    throw;
  } catch (const Failure& failure) {
    auto raise = failure.kind == kRangeError ? napi_throw_range_error : napi_throw_error;
    raise(env, nullptr, failure.message.c_str());
  } catch (...) {
    Value error = CurrentError();
    std::string message(TextOf(CellOf<ErrorCell>(error->object).message));
    napi_throw_error(env, nullptr, message.c_str());
  }
}

void Export(napi_env env, napi_value exports, const char* name, napi_callback callback) {
  napi_value function;
  napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
  napi_set_named_property(env, exports, name, function);
}

}  // namespace ffi_gen
