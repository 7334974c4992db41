// Floating-point formats of 16 bits or fewer. Rounding is to the nearest, ties to even.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "../abi.h"

namespace ffi_gen {

class SmallFloat {
 public:
  // Which encodings are not finite numbers.
  enum Specials {
    // The largest exponent holds the infinities and NaNs.
    kIeee,
    // "fn": no infinity, and all ones is NaN.
    kOneNan,
    // "fnuz": no infinity, and NaN takes the place of -0.
    kNanAtMinusZero,
    // The 4- and 6-bit formats: values that are too large saturate.
    kAllFinite,
    // e8m0fnu: no sign and no zero, and all ones is NaN.
    kPowersOfTwo,
  };

  static std::optional<SmallFloat> Of(DataType dtype) {
    static constexpr SmallFloat kFormats[] = {{2, 5, 10, 15, kIeee},
                                              {4, 8, 7, 127, kIeee},
                                              {7, 3, 4, 3, kIeee},
                                              {8, 4, 3, 7, kIeee},
                                              {9, 4, 3, 11, kNanAtMinusZero},
                                              {10, 4, 3, 7, kOneNan},
                                              {11, 4, 3, 8, kNanAtMinusZero},
                                              {12, 5, 2, 15, kIeee},
                                              {13, 5, 2, 16, kNanAtMinusZero},
                                              {14, 8, 0, 127, kPowersOfTwo},
                                              {15, 2, 3, 1, kAllFinite},
                                              {16, 3, 2, 3, kAllFinite},
                                              {17, 2, 1, 1, kAllFinite}};
    for (const SmallFloat& format : kFormats) {
      const int bits =
          format.exponent_bits + format.fraction_bits + (format.specials != kPowersOfTwo);
      if (format.code == dtype.code && bits == dtype.bits) return format;
    }
    return std::nullopt;
  }

  float Decode(uint32_t bits) const {
    const uint32_t magnitude = bits & (SignBit() - 1);
    const float sign = bits & SignBit() ? -1 : 1;
    if (specials == kNanAtMinusZero && bits == SignBit()) return NAN;
    if (magnitude > Largest()) {
      return specials == kIeee && magnitude == Largest() + 1 ? sign * INFINITY : NAN;
    }
    const int exponent = magnitude >> fraction_bits;
    if (specials == kPowersOfTwo) return std::ldexp(1.0f, exponent - bias);
    // A subnormal has the exponent of the smallest normal, without the leading 1.
    const int normal = std::max(exponent, 1);
    const float significand = magnitude - ((normal - 1) << fraction_bits);
    return sign * std::ldexp(significand, normal - bias - fraction_bits);
  }

  // Nothing for a NaN in a format that has none.
  std::optional<uint32_t> Encode(long double value) const {
    if (std::isnan(value)) return Nan();
    if (specials == kPowersOfTwo) return EncodePowerOfTwo(value);
    const uint32_t sign = std::signbit(value) ? SignBit() : 0;
    const uint32_t magnitude = RoundMagnitude(std::fabs(value));
    if (specials == kNanAtMinusZero && magnitude == 0) return 0;
    if (magnitude <= Largest()) return sign | magnitude;
    if (specials == kAllFinite) return sign | Largest();
    return specials == kNanAtMinusZero ? SignBit() : sign | (Largest() + 1);
  }

  uint8_t code;
  int exponent_bits, fraction_bits, bias;
  Specials specials;

 private:
  uint32_t SignBit() const { return 1u << (exponent_bits + fraction_bits); }

  // The encoding of the largest finite number.
  uint32_t Largest() const {
    if (specials == kIeee) return SignBit() - 1 - (1u << fraction_bits);
    return SignBit() - (specials == kOneNan || specials == kPowersOfTwo ? 2 : 1);
  }

  std::optional<uint32_t> Nan() const {
    if (specials == kAllFinite) return std::nullopt;
    if (specials == kIeee) return Largest() + 1 + (1u << (fraction_bits - 1));
    return specials == kNanAtMinusZero ? SignBit() : SignBit() - 1;
  }

  // Beyond Largest() if the value is too large. A carry out of the fraction raises the exponent.
  uint32_t RoundMagnitude(long double value) const {
    if (value == 0) return 0;
    if (value > 0x1p200L) return SignBit();
    const int exponent = std::max(std::ilogb(value) + bias, 1);
    const uint32_t significand = std::lrint(std::ldexp(value, fraction_bits + bias - exponent));
    return ((exponent - 1) << fraction_bits) + significand;
  }

  uint32_t EncodePowerOfTwo(long double value) const {
    if (value <= 0 || std::isinf(value)) return Largest() + 1;
    const int floor = std::ilogb(value);
    const int nearest = floor + (std::ldexp(value, -floor) >= 1.5L);
    return std::clamp<int>(nearest + bias, 0, Largest() + 1);
  }
};

}  // namespace ffi_gen
