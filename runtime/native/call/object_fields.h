// The reflected fields of a live object.
#pragma once

#include <vector>

#include "../tvm_ffi.h"

namespace ffi_gen {

// From the root class down to the type itself.
std::vector<const TypeInfo*> LineageOf(int32_t type_index);

// The fields, inherited ones included, that can lead to a tensor, a List, a Dict or an object. A
// class with structural equality is a node of a compiler's IR, whose graph is too large to walk in
// every call, so its links to other objects are left out.
const std::vector<FieldInfo>& FieldsToFollow(int32_t type_index);

Value ReadField(Object* object, const FieldInfo& field);

}  // namespace ffi_gen
