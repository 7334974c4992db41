// Dropping references to containers of any depth.
#pragma once

#include "../tvm_ffi.h"

namespace ffi_gen {

// Whether anybody but the caller has a reference, strong or weak.
inline bool IsShared(Object* object) {
  return __atomic_load_n(&object->counts, __ATOMIC_ACQUIRE) != kOneReference;
}

inline bool IsContainer(int32_t tag) {
  return tag == kArray || tag == kList || tag == kMap || tag == kDict;
}

// TVM-FFI frees a container's elements by recursion, so a long chain would overflow the stack.
// This keeps the inner containers alive while their parent is freed, and frees them in a loop.
void ReleaseContainer(Value container) noexcept;

inline void ReleaseValue(Value value) {
  if (IsContainer(value->tag)) ReleaseContainer(std::move(value));
}

}  // namespace ffi_gen
