// A graph replays addresses, so it keeps alive all that was used while it was captured.
#pragma once

#include <memory>

#include "../abi.h"

namespace ffi_gen::cuda {

// Whether this thread is capturing a graph.
bool IsCapturing();

// Both do nothing outside a capture.
void KeepForCapture(const Any* arguments, int32_t count);
void KeepForCapture(const std::shared_ptr<void>& memory);

}  // namespace ffi_gen::cuda
