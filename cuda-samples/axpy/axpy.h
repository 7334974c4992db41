#pragma once

#include <cstdint>

namespace samples {

struct AxpyWork {
  float a;
  const float* x;
  float* y;
  int64_t length;
};

const char* RunOnCuda(const AxpyWork& work, void* stream);

}  // namespace samples
