// The reflected fields of a live object.
#pragma once

#include <vector>

#include "../tvm_ffi.h"

namespace ffi_gen {

// From the root class down to the type itself.
std::vector<const TypeInfo*> LineageOf(int32_t type_index);

Value ReadField(Object* object, const FieldInfo& field);

}  // namespace ffi_gen
