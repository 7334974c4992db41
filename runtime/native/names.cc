// Not TVM-FFI's own conversions: they lack complex numbers, guess at "float", and need a registry
// for custom types.
#include "names.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "operation.h"

namespace ffi_gen {
namespace {

struct Family {
  std::string_view name;
  uint8_t code;
  // 0 when the width follows the name.
  uint8_t bits;
};

// The first that fits names a dtype.
constexpr Family kFamilies[] = {{"handle", 3, 64},
                                {"bool", 6, 8},
                                {"float8_e3m4", 7, 8},
                                {"float8_e4m3", 8, 8},
                                {"float8_e4m3b11fnuz", 9, 8},
                                {"float8_e4m3fn", 10, 8},
                                {"float8_e4m3fnuz", 11, 8},
                                {"float8_e5m2", 12, 8},
                                {"float8_e5m2fnuz", 13, 8},
                                {"float8_e8m0fnu", 14, 8},
                                {"float6_e2m3fn", 15, 6},
                                {"float6_e3m2fn", 16, 6},
                                {"float4_e2m1fn", 17, 4},
                                {"int", 0, 0},
                                {"uint", 1, 0},
                                {"float", 2, 0},
                                {"handle", 3, 0},
                                {"bfloat", 4, 0},
                                {"complex", 5, 0}};

// By DLPack's code.
constexpr std::string_view kDeviceTypes[] = {
    "",       "cpu",    "cuda",    "cuda_host", "opencl",    "",        "",
    "vulkan", "metal",  "vpi",     "rocm",      "rocm_host", "ext_dev", "cuda_managed",
    "oneapi", "webgpu", "hexagon", "maia",      "trn"};

// Reads a name from the left. A step that does not fit takes nothing.
struct NameReader {
  std::string_view rest;

  bool Take(std::string_view word) {
    if (rest.substr(0, word.size()) != word) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  // 0 when there is none, or it is too large.
  uint16_t TakeNumber() {
    uint16_t number = 0;
    rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr -
                       rest.data());
    return number;
  }
};

// Reads loosely, and lets the way back to a name prove the result.
std::optional<DataType> ParseAfterFamily(std::string_view name, NameReader reader, uint8_t code,
                                         uint8_t bits) {
  DataType dtype{code, bits ? bits : static_cast<uint8_t>(reader.TakeNumber()), 1};
  if (reader.Take("xvscalex")) {
    dtype.lanes = -reader.TakeNumber();
  } else if (reader.Take("x")) {
    dtype.lanes = reader.TakeNumber();
  }
  if (dtype.bits == 0 || dtype.lanes == 0 || NameOf(dtype) != name) return std::nullopt;
  return dtype;
}

std::optional<DataType> ParseDataType(std::string_view name) {
  if (name == "void") return DataType{kOpaqueHandle, 0, 0};
  for (const Family& family : kFamilies) {
    NameReader reader{name};
    if (!reader.Take(family.name)) continue;
    if (auto dtype = ParseAfterFamily(name, reader, family.code, family.bits)) return dtype;
  }
  NameReader reader{name};
  if (!reader.Take("custom[")) return std::nullopt;
  const uint8_t code = reader.TakeNumber();
  reader.Take("]");
  return ParseAfterFamily(name, reader, code, 0);
}

std::optional<Device> ParseDevice(std::string_view name) {
  const std::string_view type_name = name.substr(0, name.find(':'));
  NameReader type_reader{type_name}, id_reader{name.substr(type_name.size())};
  const auto* known = std::find(std::begin(kDeviceTypes), std::end(kDeviceTypes), type_name);
  const int32_t type = type_reader.Take("device") ? type_reader.TakeNumber() : known - kDeviceTypes;
  const bool has_id = id_reader.Take(":");
  const int32_t id = id_reader.TakeNumber();
  const std::string again = DeviceTypeName(type) + (has_id ? ":" + std::to_string(id) : "");
  if (type > INT16_MAX || again != name) return std::nullopt;
  return Device{type, id};
}

// JavaScript holds a dtype as its four bytes, and a device as its type above its 16-bit index.
napi_value PackDTypeName(const Operands& in) {
  std::optional<DataType> dtype = ParseDataType(in.Text(0));
  if (!dtype) return nullptr;
  int32_t packed;
  std::memcpy(&packed, &*dtype, sizeof packed);
  return in.Number(packed);
}

napi_value DTypeName(const Operands& in) {
  const int32_t packed = in.Int(0);
  DataType dtype;
  std::memcpy(&dtype, &packed, sizeof dtype);
  return in.String(NameOf(dtype));
}

napi_value PackDeviceName(const Operands& in) {
  std::optional<Device> device = ParseDevice(in.Text(0));
  return device ? in.Number(device->type << 16 | device->id) : nullptr;
}

napi_value DeviceName(const Operands& in) {
  return in.String(NameOf(Device{in.Int(0), in.Int(1)}));
}

}  // namespace

std::string NameOf(DataType dtype) {
  if (dtype.code == kOpaqueHandle && dtype.bits == 0 && dtype.lanes == 0) return "void";
  const Family* family =
      std::find_if(std::begin(kFamilies), std::end(kFamilies), [&](const Family& its) {
        return its.code == dtype.code && (its.bits == 0 || its.bits == dtype.bits);
      });
  const bool is_known = family != std::end(kFamilies);
  std::string name =
      is_known ? std::string(family->name) : "custom[" + std::to_string(dtype.code) + "]";
  if (!is_known || family->bits == 0) name += std::to_string(dtype.bits);
  // TVM keeps the lanes of a scalable vector as a negative number.
  const int lanes = static_cast<int16_t>(dtype.lanes);
  if (lanes != 1) name += (lanes < 0 ? "xvscalex" : "x") + std::to_string(std::abs(lanes));
  return name;
}

std::string DeviceTypeName(int32_t type) {
  const bool is_known =
      static_cast<size_t>(type) < std::size(kDeviceTypes) && !kDeviceTypes[type].empty();
  return is_known ? std::string(kDeviceTypes[type]) : "device" + std::to_string(type);
}

std::string NameOf(Device device) {
  const bool needs_id = device.id != 0 || !IsHost(device);
  return DeviceTypeName(device.type) + (needs_id ? ":" + std::to_string(device.id) : "");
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

void ExportNames(napi_env env, napi_value exports) {
  Export<PackDTypeName>(env, exports, "packDType");
  Export<DTypeName>(env, exports, "dtypeName");
  Export<PackDeviceName>(env, exports, "packDevice");
  Export<DeviceName>(env, exports, "deviceName");
}

}  // namespace ffi_gen
