#pragma once

#include <node_api.h>

#include <memory>

#include "../call/context.h"

namespace ffi_gen {

// Keeps the memory of an ArrayBuffer or SharedArrayBuffer alive. Any thread may drop the result.
std::shared_ptr<void> HoldBuffer(Context& context, napi_value buffer);

}  // namespace ffi_gen
