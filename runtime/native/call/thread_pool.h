// The threads that run asynchronous calls. Not libuv's pool: a long kernel would starve file
// system work there, and that pool keeps no order.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace ffi_gen {

// A packed device and a stream. Device 0 is the host, which has no order.
using Lane = std::pair<int32_t, void*>;

// Jobs of one device lane run one at a time, in order. Host jobs run side by side.
void RunInLane(Lane lane, std::function<void()> job);

bool IsPoolThread();

}  // namespace ffi_gen
