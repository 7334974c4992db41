// The three floating-point element types. Each converts to and from `float`.
#pragma once

#include <dlpack/dlpack.h>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
#include <algorithm>
#include <cmath>
#include <cstdint>
#endif

namespace samples {

#ifdef __CUDACC__
using Float16 = __half;
using BFloat16 = __nv_bfloat16;
#else
// An IEEE-style 16-bit float, for compilers that have none.
template <int kFractionBits>
class NarrowFloat {
 public:
  explicit NarrowFloat(float value) {
    const float size = std::fabs(value);
    int bits = std::isnan(value) ? kInfinity | kOne / 2 : kInfinity;
    if (std::isfinite(value)) {
      const int exponent = size == 0 ? 1 - kBias : std::max(std::ilogb(size), 1 - kBias);
      // Rounding up may carry into the exponent, which gives the right bits too.
      const int significand = std::lrint(std::ldexp(size, kFractionBits - exponent));
      bits = std::min((exponent + kBias - 1) * kOne + significand, kInfinity);
    }
    bits_ = static_cast<uint16_t>(std::signbit(value) ? bits | kSign : bits);
  }

  explicit operator float() const {
    const int bits = bits_ & ~kSign;
    const int field = std::max(bits / kOne, 1);
    const float significand = static_cast<float>(bits - (field - 1) * kOne);
    const float size = bits < kInfinity    ? std::ldexp(significand, field - kBias - kFractionBits)
                       : bits == kInfinity ? INFINITY
                                           : NAN;
    return bits_ & kSign ? -size : size;
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kOne = 1 << kFractionBits;
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kBias = kInfinity / kOne / 2;

  uint16_t bits_;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;
#endif

// Calls `body` with a value of the element type that `dtype` names.
template <typename Body>
void WithElementType(DLDataType dtype, Body body) {
  if (dtype.bits == 32) return body(0.0f);
  if (dtype.code == kDLBfloat) return body(BFloat16(0.0f));
  body(Float16(0.0f));
}

}  // namespace samples
