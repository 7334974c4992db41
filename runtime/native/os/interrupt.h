// Seeing Ctrl-C without taking it from the host.
#pragma once

namespace ffi_gen::os {

// Runs `observe`, which must be async-signal-safe, ahead of SIGINT's present handler, until
// somebody replaces that. Does nothing while the signal has no handler.
void ObserveInterrupts(void (*observe)());

}  // namespace ffi_gen::os
