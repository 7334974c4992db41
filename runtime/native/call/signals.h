// What TVMFFIEnvCheckSignals answers: whether the running call was aborted, or Ctrl-C came.
#pragma once

#include <cstdint>

#include "../tvm_ffi.h"

namespace ffi_gen {

// Call once TVM-FFI is open.
void RegisterSignalCheck();

// How often Ctrl-C has come while the program had a listener for it.
uint32_t InterruptCount();

// What a callee throws when it sees a signal. JavaScript replaces it with the signal's reason.
inline Value StoppedError() { return MakeError("EnvErrorAlreadySet", ""); }

}  // namespace ffi_gen
