#include "copy_kernels.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "../tvm_ffi.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

constexpr size_t kMostCopyAxes = 16;

// The kernel's parameter. Each thread moves units of 1, 2, 4 or 8 bytes.
struct StridedCopy {
  char* target;
  const char* source;
  int64_t unit;
  int64_t count;
  int64_t rank;
  // Innermost first.
  Axis axes[kMostCopyAxes];
};
static_assert(sizeof(StridedCopy) == 424);

// PTX, which the driver compiles, so that building the addon needs nothing of CUDA.
constexpr char kKernels[] = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry strided_copy(.param .align 8 .b8 copy[424]) {
  .reg .pred test;
  .reg .u32 block, blocks, thread, threads;
  .reg .u64 index, grid, count, unit, left, axis, rest, outer, extent, step, to, from, value;
  mov.u32 block, %ctaid.x;
  mov.u32 blocks, %nctaid.x;
  mov.u32 thread, %tid.x;
  mov.u32 threads, %ntid.x;
  cvt.u64.u32 index, thread;
  mad.wide.u32 index, block, threads, index;
  mul.wide.u32 grid, blocks, threads;
  ld.param.u64 unit, [copy + 16];
  ld.param.u64 count, [copy + 24];
next_unit:
  setp.ge.u64 test, index, count;
  @test ret;
  ld.param.u64 to, [copy];
  ld.param.u64 from, [copy + 8];
  ld.param.u64 left, [copy + 32];
  mov.u64 axis, copy;
  mov.u64 rest, index;
next_axis:
  ld.param.u64 extent, [axis + 40];
  div.u64 outer, rest, extent;
  mul.lo.u64 extent, outer, extent;
  sub.u64 rest, rest, extent;
  ld.param.u64 step, [axis + 48];
  mad.lo.u64 to, rest, step, to;
  ld.param.u64 step, [axis + 56];
  mad.lo.u64 from, rest, step, from;
  mov.u64 rest, outer;
  add.u64 axis, axis, 24;
  sub.u64 left, left, 1;
  setp.ne.u64 test, left, 0;
  @test bra next_axis;
  setp.eq.u64 test, unit, 1;
  @test ld.global.u8 value, [from];
  @test st.global.u8 [to], value;
  setp.eq.u64 test, unit, 2;
  @test ld.global.u16 value, [from];
  @test st.global.u16 [to], value;
  setp.eq.u64 test, unit, 4;
  @test ld.global.u32 value, [from];
  @test st.global.u32 [to], value;
  setp.eq.u64 test, unit, 8;
  @test ld.global.u64 value, [from];
  @test st.global.u64 [to], value;
  add.u64 index, index, grid;
  bra next_unit;
}
.visible .entry merge_bits(.param .u64 target, .param .u64 source, .param .u32 mask) {
  .reg .u64 to, from;
  .reg .u32 bits, old, new;
  ld.param.u64 to, [target];
  ld.param.u64 from, [source];
  ld.param.u32 bits, [mask];
  ld.global.u8 old, [to];
  ld.global.u8 new, [from];
  xor.b32 new, new, old;
  and.b32 new, new, bits;
  xor.b32 old, old, new;
  st.global.u8 [to], old;
  ret;
}
)";

// Null if the driver cannot compile PTX.
void* Kernel(int ordinal, const char* name) {
  static auto* mutex = new std::mutex;
  static auto* modules = new std::map<int, void*>;
  RelaxedCapture relaxed;
  std::lock_guard lock(*mutex);
  const auto [entry, is_new] = modules->try_emplace(ordinal, nullptr);
  const Driver& driver = RequireDriver();
  void *&module = entry->second, *kernel = nullptr;
  if (is_new && driver.cuModuleLoadData(&module, kKernels) != kSuccess) module = nullptr;
  if (module) Check(driver.cuModuleGetFunction(&kernel, module, name));
  return kernel;
}

// The widest load that is aligned wherever the plan goes.
int64_t WidestUnit(const CopyPlan& plan) {
  uint64_t offsets = sizeof(uint64_t) | plan.run | reinterpret_cast<uintptr_t>(plan.target) |
                     reinterpret_cast<uintptr_t>(plan.source);
  for (const Axis& axis : plan.axes) offsets |= axis.target_step | axis.source_step;
  return offsets & -offsets;
}

}  // namespace

bool LaunchStridedCopy(const CopyPlan& plan, int ordinal, void* stream) {
  constexpr int64_t kThreads = 256, kMostBlocks = 1 << 16;
  void* kernel = plan.axes.size() < kMostCopyAxes ? Kernel(ordinal, "strided_copy") : nullptr;
  if (!kernel) return false;
  const int64_t unit = WidestUnit(plan), units = plan.run / unit;
  StridedCopy copy{plan.target, plan.source, unit, units * plan.RunCount(), 0, {}};
  if (units > 1) copy.axes[copy.rank++] = {units, unit, unit};
  for (auto axis = plan.axes.rbegin(); axis != plan.axes.rend(); ++axis) {
    copy.axes[copy.rank++] = *axis;
  }
  if (copy.rank == 0) return false;
  void* parameters[] = {&copy};
  const unsigned blocks = std::min((copy.count - 1) / kThreads + 1, kMostBlocks);
  Check(RequireDriver().cuLaunchKernel(kernel, blocks, 1, 1, kThreads, 1, 1, 0, stream, parameters,
                                       nullptr));
  return true;
}

void LaunchMergeBits(char* target, const char* source, uint32_t mask, int ordinal, void* stream) {
  void* kernel = Kernel(ordinal, "merge_bits");
  if (!kernel) {
    throw Failure{"CudaError", "A copy that ends inside a byte needs a driver that compiles PTX."};
  }
  void* parameters[] = {&target, &source, &mask};
  Check(RequireDriver().cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));
}

}  // namespace ffi_gen::cuda
