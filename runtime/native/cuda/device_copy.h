#pragma once

#include "../abi.h"

namespace ffi_gen::cuda {

// A copy with a GPU on one side or both, which do not overlap. It runs on the current stream of the
// target's device, or of the source's if the target is on the host.
void CopyWithDevice(const Any& target, const Any& source, bool wait);

}  // namespace ffi_gen::cuda
