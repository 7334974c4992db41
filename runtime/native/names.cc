#include "names.h"

#include <map>
#include <mutex>

#include "operation.h"

namespace ffi_gen {
namespace {

class NameTable {
 public:
  // Copies a JavaScript object whose keys are codes.
  void Read(napi_env env, napi_value names) {
    napi_value keys;
    uint32_t count = 0;
    napi_get_property_names(env, names, &keys);
    napi_get_array_length(env, keys, &count);
    for (uint32_t i = 0; i < count; ++i) {
      napi_value key, name;
      napi_get_element(env, keys, i, &key);
      napi_get_property(env, names, key, &name);
      names_[TextOf(env, key)] = TextOf(env, name);
    }
  }

  std::string Find(int code, const std::string& fallback) const {
    const auto found = names_.find(std::to_string(code));
    return found == names_.end() ? fallback : found->second;
  }

 private:
  static std::string TextOf(napi_env env, napi_value value) {
    char text[32] = "";
    napi_get_value_string_utf8(env, value, text, sizeof text, nullptr);
    return text;
  }

  std::map<std::string, std::string> names_;
};

// Never destroyed, since other threads may raise errors during exit.
NameTable& dtype_names = *new NameTable;
NameTable& device_names = *new NameTable;

napi_value SetNames(const Operands& in) {
  // Every worker sends the same names.
  static std::once_flag once;
  std::call_once(once, [&] {
    dtype_names.Read(in.env, in[0]);
    device_names.Read(in.env, in[1]);
  });
  return nullptr;
}

}  // namespace

std::string NameOf(DataType dtype) {
  const std::string scalar =
      dtype_names.Find(dtype.code | dtype.bits << 8,
                       "custom[" + std::to_string(dtype.code) + "]" + std::to_string(dtype.bits));
  return dtype.lanes == 1 ? scalar : scalar + "x" + std::to_string(dtype.lanes);
}

std::string NameOf(Device device) {
  const std::string type = device_names.Find(device.type, "device" + std::to_string(device.type));
  return device.id == 0 && IsHost(device) ? type : type + ":" + std::to_string(device.id);
}

std::string ShapeText(const TensorCell& tensor) {
  std::string text;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    text += (axis ? ", " : "") + std::to_string(tensor.shape[axis]);
  }
  return "[" + text + "]";
}

std::string NameOf(const TensorCell& tensor) {
  return "Tensor(shape=" + ShapeText(tensor) + ", dtype=" + NameOf(tensor.dtype) +
         ", device=" + NameOf(tensor.device) + ")";
}

void ExportNames(napi_env env, napi_value exports) { Export<SetNames>(env, exports, "setNames"); }

}  // namespace ffi_gen
