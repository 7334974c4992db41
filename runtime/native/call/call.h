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

// Calls with the streams current. An error ends up in `result`.
extern "C" void TVMFFIFunctionCallOnStreams(Object* function, const Any* args, int32_t count,
                                            StreamCell* streams, int stream_count, bool on_main,
                                            bool is_passive, Any* result);

}  // namespace ffi_gen
