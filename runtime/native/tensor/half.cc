// float16 and bfloat16, to and from float32. Rounding is to the nearest, ties to even.
#include <algorithm>
#include <cstring>

#include "../builtins.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

constexpr uint32_t kMagnitude = 0x7fffffff, kInfinity = 0x7f800000;
constexpr uint32_t kExponentShift = (127 - 15) << 23;

uint32_t ShiftRounded(uint32_t value, int places) {
  const uint32_t kept = value >> places, lost = value & ((1u << places) - 1),
                 half = 1u << (places - 1);
  return kept + (lost > half || (lost == half && kept & 1));
}

uint16_t NarrowToFloat16(uint32_t bits) {
  const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & kMagnitude;
  const int exponent = static_cast<int>(magnitude >> 23) - 127;
  if (magnitude > kInfinity) return sign | 0x7e00;
  if (exponent > 15) return sign | 0x7c00;
  // A carry out of the fraction raises the exponent, up to infinity, as it should.
  if (exponent >= -14) return sign | ShiftRounded(magnitude - kExponentShift, 13);
  if (exponent < -25) return sign;
  return sign | ShiftRounded((magnitude & 0x7fffff) | 0x800000, -1 - exponent);
}

uint32_t WidenFloat16(uint32_t bits) {
  const uint32_t sign = (bits & 0x8000) << 16, magnitude = bits & 0x7fff;
  if (magnitude >= 0x7c00) return sign | kInfinity | magnitude << 13;
  if (magnitude >= 0x400) return sign | ((magnitude << 13) + kExponentShift);
  const float subnormal = magnitude * 0x1p-24f;
  std::memcpy(&bits, &subnormal, sizeof bits);
  return sign | bits;
}

uint16_t NarrowToBfloat16(uint32_t bits) {
  return (bits & kMagnitude) > kInfinity ? bits >> 16 | 0x40 : ShiftRounded(bits, 16);
}

// Between two typed arrays, one of halves and one of floats.
Value ConvertHalves(const Any* args) {
  const TensorCell& target = TensorOf(args[0]);
  const TensorCell& source = TensorOf(args[1]);
  const bool is_bfloat = args[2].dtype.code == kBfloat;
  const int64_t count = std::min(target.shape[0], source.shape[0]);
  if (target.dtype.bits == 16) {
    const auto* floats = static_cast<const uint32_t*>(source.data);
    std::transform(floats, floats + count, static_cast<uint16_t*>(target.data), [&](uint32_t bits) {
      return is_bfloat ? NarrowToBfloat16(bits) : NarrowToFloat16(bits);
    });
  } else {
    const auto* halves = static_cast<const uint16_t*>(source.data);
    std::transform(halves, halves + count, static_cast<uint32_t*>(target.data),
                   [&](uint32_t bits) { return is_bfloat ? bits << 16 : WidenFloat16(bits); });
  }
  return {};
}

}  // namespace

void AddHalfBuiltins(Builtins& builtins) {
  builtins.insert(
      {"convertHalves", {ConvertHalves, "Tensor.from(target: tensor, data: tensor, dtype): void"}});
}

}  // namespace ffi_gen
