// A kernel for the copies that would take the driver a call for every few bytes.
#pragma once

#include "../tensor/copy_plan.h"

namespace ffi_gen::cuda {

// The device must be current, and able to reach both sides. False, with nothing queued, when the
// plan has too many axes or the driver cannot compile the kernel.
bool LaunchStridedCopy(const CopyPlan& plan, int ordinal, void* stream);

}  // namespace ffi_gen::cuda
