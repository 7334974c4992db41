#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

namespace samples {

struct RmsNormWork {
  DLDataType dtype;
  const void* input;
  const void* weight;
  void* output;
  int64_t rows;
  int64_t width;
  float epsilon;
};

const char* RunOnCuda(const RmsNormWork& work, void* stream);

}  // namespace samples
