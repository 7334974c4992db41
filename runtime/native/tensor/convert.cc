// Converting the elements of contiguous host tensors from one dtype to another.
#include <algorithm>
#include <cstring>

#include "../builtins.h"
#include "../cuda/ordering.h"
#include "../names.h"
#include "small_float.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

constexpr uint8_t kIntCode = 0, kUintCode = 1, kFloatCode = 2, kBoolCode = 6;

// Holds every value of every dtype exactly, so a conversion rounds only once.
using Exact = long double;

// Reads and writes the real numbers that a tensor is made of: its lanes, and its complex parts.
class Numbers {
 public:
  explicit Numbers(const TensorCell& tensor)
      : data_(static_cast<uint8_t*>(tensor.data)), type_(tensor.dtype) {
    if (IsComplex(type_)) {
      type_.code = type_.code == kComplex ? kFloatCode : uint8_t{kBfloat};
      type_.bits /= 2;
    }
    small_ = SmallFloat::Of(type_);
    const bool has_whole_width = type_.bits == 16 || type_.bits == 32 || type_.bits == 64;
    const bool is_integer =
        type_.code <= kUintCode && type_.bits > 0 && (type_.bits <= 8 || has_whole_width);
    if (!small_ && !is_integer && !Is(kFloatCode, 32) && !Is(kFloatCode, 64) && !Is(kBoolCode, 8)) {
      throw Failure{kTypeError, "The elements of " + NameOf(tensor.dtype) + " are not numbers."};
    }
  }

  bool Is(uint8_t code, int bits) const { return type_.code == code && type_.bits == bits; }

  template <typename T>
  T Load(int64_t index) const {
    T value;
    std::memcpy(&value, data_ + index * sizeof value, sizeof value);
    return value;
  }

  template <typename T>
  void Store(int64_t index, T value) {
    std::memcpy(data_ + index * sizeof value, &value, sizeof value);
  }

  Exact Get(int64_t index) const {
    if (small_) return small_->Decode(LoadBits(index));
    if (Is(kFloatCode, 32)) return Load<float>(index);
    if (Is(kFloatCode, 64)) return Load<double>(index);
    const uint64_t bits = LoadBits(index);
    if (type_.code == kBoolCode) return bits != 0;
    if (type_.code == kUintCode) return bits;
    const int unused = 64 - type_.bits;
    return static_cast<int64_t>(bits << unused) >> unused;
  }

  // False if the dtype has no such value. Integers drop the fraction.
  bool Set(int64_t index, Exact value) {
    if (small_) {
      const std::optional<uint32_t> bits = small_->Encode(value);
      if (!bits) return false;
      StoreBits(index, *bits);
    } else if (Is(kFloatCode, 32)) {
      Store<float>(index, value);
    } else if (Is(kFloatCode, 64)) {
      Store<double>(index, value);
    } else if (type_.code == kBoolCode) {
      StoreBits(index, value != 0);
    } else {
      const Exact half = uint64_t{1} << (type_.bits - 1);
      const Exact least = type_.code == kIntCode ? -half : 0;
      if (!(value > least - 1 && value < least + 2 * half)) return false;
      StoreBits(index, value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value));
    }
    return true;
  }

 private:
  // Sub-byte elements fill each byte from its low bits.
  uint64_t LoadBits(int64_t index) const {
    if (type_.bits == 8) return Load<uint8_t>(index);
    if (type_.bits == 16) return Load<uint16_t>(index);
    if (type_.bits == 32) return Load<uint32_t>(index);
    if (type_.bits == 64) return Load<uint64_t>(index);
    uint64_t bits = 0;
    for (int64_t bit = 0, at = index * type_.bits; bit < type_.bits; ++bit, ++at) {
      bits |= (data_[at / 8] >> at % 8 & 1) << bit;
    }
    return bits;
  }

  void StoreBits(int64_t index, uint64_t bits) {
    if (type_.bits == 8) return Store<uint8_t>(index, bits);
    if (type_.bits == 16) return Store<uint16_t>(index, bits);
    if (type_.bits == 32) return Store<uint32_t>(index, bits);
    if (type_.bits == 64) return Store<uint64_t>(index, bits);
    for (int64_t bit = 0, at = index * type_.bits; bit < type_.bits; ++bit, ++at) {
      data_[at / 8] = (data_[at / 8] & ~(1 << at % 8)) | (bits >> bit & 1) << at % 8;
    }
  }

  uint8_t* data_;
  DataType type_;
  std::optional<SmallFloat> small_;
};

// A model's weights go between float32 and the 16-bit formats, so those have a fast path, on bits.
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

template <typename From, typename To, auto Function>
bool MapBits(Numbers& target, const Numbers& source, int64_t count) {
  for (int64_t i = 0; i < count; ++i) target.Store<To>(i, Function(source.Load<From>(i)));
  return true;
}

uint32_t WidenBfloat16(uint32_t bits) { return bits << 16; }

bool ConvertHalves(Numbers& to, const Numbers& from, int64_t count) {
  if (from.Is(kFloatCode, 32)) {
    if (to.Is(kFloatCode, 16)) return MapBits<uint32_t, uint16_t, NarrowToFloat16>(to, from, count);
    if (to.Is(kBfloat, 16)) return MapBits<uint32_t, uint16_t, NarrowToBfloat16>(to, from, count);
  } else if (to.Is(kFloatCode, 32)) {
    if (from.Is(kFloatCode, 16)) return MapBits<uint16_t, uint32_t, WidenFloat16>(to, from, count);
    if (from.Is(kBfloat, 16)) return MapBits<uint16_t, uint32_t, WidenBfloat16>(to, from, count);
  }
  return false;
}

int64_t NumberCount(const TensorCell& tensor) {
  return ElementCount(tensor) * tensor.dtype.lanes * (IsComplex(tensor.dtype) ? 2 : 1);
}

// Number by number, whatever the shapes. A complex target with twice as many numbers as the source
// gets real values. Gives the index of the first number that the target cannot hold, or -1.
Value Convert(const Any* args) {
  Numbers target(TensorOf(args[0]));
  const Numbers source(TensorOf(args[1]));
  const int64_t count = NumberCount(TensorOf(args[1])), room = NumberCount(TensorOf(args[0]));
  const bool adds_imaginary = IsComplex(TensorOf(args[0]).dtype) && room == 2 * count;
  if (room != count && !adds_imaginary) {
    throw Failure{kTypeError, "Cannot convert between tensors of different sizes."};
  }
  cuda::AwaitOnHost(TensorOf(args[1]), /*writes=*/false);
  if (!adds_imaginary && ConvertHalves(target, source, count)) return Real(-1);
  for (int64_t i = 0; i < count; ++i) {
    if (!target.Set(adds_imaginary ? 2 * i : i, source.Get(i))) return Real(i);
    if (adds_imaginary) target.Set(2 * i + 1, 0);
  }
  return Real(-1);
}

}  // namespace

void AddConversionBuiltins(Builtins& builtins) {
  builtins.insert({"convert", {Convert, "Tensor.astype(target: tensor, this: tensor): float64"}});
}

}  // namespace ffi_gen
