// The CPU twins.
#pragma once

#include <numeric>

#include "../common/floats.h"
#include "llm.h"

namespace samples::llm {

template <typename ElementwiseWork>
void RunOnCpu(const ElementwiseWork& work) {
  WithElementType(work.dtype, [&](auto element) {
    for (int64_t i = 0; i < work.elements; ++i) work.template Apply<decltype(element)>(i);
  });
}

// Separate sums, since the compiler may not reorder one to use vector instructions.
template <typename T>
float Dot(const T* a, const T* b, int64_t length) {
  constexpr int kLanes = 16;
  float sums[kLanes] = {};
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += float(a[i + lane]) * float(b[i + lane]);
  }
  for (; i < length; ++i) sums[0] += float(a[i]) * float(b[i]);
  return std::accumulate(sums, sums + kLanes, 0.0f);
}

inline void RunOnCpu(const LinearWork& work) {
  WithElementType(work.dtype, [&](auto element) {
    using T = decltype(element);
    // Each row of the weight is read from memory once.
    for (int64_t column = 0; column < work.outputs; ++column) {
      const T* weight = static_cast<const T*>(work.weight) + column * work.inputs;
      for (int64_t row = 0; row < work.rows; ++row) {
        const T* input = static_cast<const T*>(work.input) + row * work.inputs;
        T& output = static_cast<T*>(work.output)[row * work.outputs + column];
        output = T(Dot(input, weight, work.inputs) + (work.accumulate ? float(output) : 0));
      }
    }
  });
}

inline void RunOnCpu(const ArgmaxWork& work) {
  WithElementType(work.dtype, [&](auto element) {
    for (int64_t row = 0; row < work.rows; ++row) {
      const auto* input = static_cast<const decltype(element)*>(work.input) + row * work.width;
      Best best{-INFINITY, 0};
      for (int32_t i = 0; i < work.width; ++i) best.Merge({float(input[i]), i});
      work.output[row] = best.index;
    }
  });
}

}  // namespace samples::llm
