// What blocking and asynchronous calls have in common.
#pragma once

#include "context.h"

namespace ffi_gen {

inline StreamCell* StreamsOf(CallFrame& frame) {
  return reinterpret_cast<StreamCell*>(reinterpret_cast<Any*>(&frame) + frame.cell_count);
}

// The result cell of a call that failed.
Any Raised(Value error);

// Readies an owned result for JavaScript.
void Deliver(Context& context, Any& result);

// The TVM-FFI function that makes a container of this tag from its elements.
Object* ContainerMaker(int32_t tag);

// Makes the call whose frame is at the top of the stack.
extern "C" napi_value TVMFFIFunctionCallFromJavaScript(napi_env env, napi_callback_info);

// Calls with the streams current. An error ends up in `result`.
extern "C" void TVMFFIFunctionCallOnStreams(Object* function, const Any* args, int32_t count,
                                            StreamCell* streams, int stream_count, bool on_main,
                                            bool is_passive, Any* result);

}  // namespace ffi_gen
