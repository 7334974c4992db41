#pragma once

#include <cmath>
#include <cstdint>

#include "../common/portable.h"

namespace samples {

struct AdamWork {
  static constexpr float kMeanDecay = 0.9f;
  static constexpr float kSquareDecay = 0.999f;
  static constexpr float kEpsilon = 1e-8f;

  float* weights;
  const float* gradients;
  float* means;
  float* squares;
  int64_t length;
  // The learning rate and a factor for the squares, each corrected for the start from zero.
  float rate;
  float square_scale;

  SAMPLES_PORTABLE void Update(int64_t i) const {
    const float gradient = gradients[i];
    const float mean = means[i] = kMeanDecay * means[i] + (1 - kMeanDecay) * gradient;
    const float square = squares[i] =
        kSquareDecay * squares[i] + (1 - kSquareDecay) * gradient * gradient;
    weights[i] -= rate * mean / (sqrtf(square * square_scale) + kEpsilon);
  }
};

const char* RunOnCuda(const AdamWork& work, void* stream);

}  // namespace samples
