// How fast the process's memory grows.
#pragma once

#include <cstdint>

namespace ffi_gen::os {

class MemoryGauge {
 public:
  // The bytes by which memory has grown since the last reading; 0 for the first, and if it shrank.
  int64_t ReadGrowth();

 private:
  bool has_reading_ = false;
  uint32_t allocated_ = 0;
  int64_t resident_ = 0;
};

}  // namespace ffi_gen::os
