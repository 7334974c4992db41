// A graph replays addresses, so it keeps alive all that was used while it was captured, and each
// replay is ordered as a call with those tensors.
#pragma once

#include <atomic>
#include <memory>

#include "../abi.h"

namespace ffi_gen::cuda {

// How many threads are inside Graph.capture. It saves the others a thread-local lookup.
inline std::atomic<int> open_captures{0};

bool IsThisThreadCapturing();

// Whether this thread is inside Graph.capture.
inline bool IsCapturing() {
  return open_captures.load(std::memory_order_relaxed) > 0 && IsThisThreadCapturing();
}

// These two need a capture on this thread.
void KeepForGraph(const Any* arguments, int32_t count);
void NoteAccessInGraph(const Any& tensor, bool writes);

// Keeps new memory for the graph that this thread, or a library on `stream`, is capturing.
void KeepForGraph(const std::shared_ptr<void>& memory, int ordinal, void* stream);

}  // namespace ffi_gen::cuda
