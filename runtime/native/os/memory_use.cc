#include "memory_use.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <utility>

namespace ffi_gen::os {
namespace {

// Modulo 2^32, which is enough for differences. mallinfo2 would need glibc 2.33.
uint32_t AllocatedBytes() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const struct mallinfo info = mallinfo();
#pragma GCC diagnostic pop
  return static_cast<uint32_t>(info.uordblks) + static_cast<uint32_t>(info.hblkhd);
}

int64_t ResidentBytes() {
  FILE* file = std::fopen("/proc/self/statm", "re");
  if (!file) return 0;
  int64_t pages;
  if (std::fscanf(file, "%*s %" SCNd64, &pages) != 1) pages = 0;
  std::fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

// Each figure misses something: malloc's misses mmap and other allocators, and the resident size
// misses freed memory that is used again.
int64_t MemoryGauge::ReadGrowth() {
  const uint32_t allocated_before = std::exchange(allocated_, AllocatedBytes());
  const int64_t resident_before = std::exchange(resident_, ResidentBytes());
  if (!std::exchange(has_reading_, true)) return 0;
  const int64_t allocated = static_cast<int32_t>(allocated_ - allocated_before);
  return std::max({int64_t{0}, allocated, resident_ - resident_before});
}

}  // namespace ffi_gen::os
