// Keeping memory until the queued work that may touch it has run.
//
// Following each tensor would miss the addresses that a callee keeps. So the rule is by time:
// memory waits for every stream that was used while it existed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "regions.h"

namespace ffi_gen::cuda {

// Drops `resource` once all work that was queued since the Tick() `birth` has run.
void Retire(std::shared_ptr<void> resource, uint64_t birth, int ordinal, size_t bytes) noexcept;

// Readies a region for a new owner on `stream`, with no event. False if another stream may still
// use it.
bool Recycle(Region& region, uint64_t birth, TrackedStream& stream);

// Drops the retired resources whose work has run, and waits until less than `bytes` remain.
void Collect(size_t bytes = SIZE_MAX);

// Drops `resource` at the next Collect. For threads that must not call CUDA.
void DropLater(std::shared_ptr<void> resource);

}  // namespace ffi_gen::cuda
