// What JavaScript calls each native function, for the report of a crash.
#pragma once

namespace ffi_gen {

// The name of the innermost native call that this thread is in, or null. Never blocks, so a signal
// handler may ask.
const char* RunningFunctionName();

}  // namespace ffi_gen
