// Kernels for the copies that the driver does slowly or not at all. The device must be current, and
// able to reach both sides.
#pragma once

#include "../tensor/copy_plan.h"

namespace ffi_gen::cuda {

// False, with nothing queued, when the plan has too many axes or the driver cannot compile PTX.
bool LaunchStridedCopy(const CopyPlan& plan, int ordinal, void* stream);

// Copies the bits of one byte that `mask` selects.
void LaunchMergeBits(char* target, const char* source, uint32_t mask, int ordinal, void* stream);

}  // namespace ffi_gen::cuda
