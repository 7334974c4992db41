#include "object_fields.h"

#include <algorithm>

#include "../builtins.h"

namespace ffi_gen {
namespace {

// Whether the fields leave nothing of the object uncovered but its header and padding.
bool CoverObject(std::vector<FieldInfo> fields, const TypeInfo& type) {
  std::sort(fields.begin(), fields.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
  int64_t end = sizeof(Object);
  for (const FieldInfo& field : fields) {
    if (field.offset - end >= field.alignment) return false;
    end = std::max(end, field.offset + field.size);
  }
  const int64_t size = type.metadata ? type.metadata->total_size : 0;
  return !fields.empty() && size >= end && size - end < int64_t{alignof(Object)};
}

// [whether the fields are all of the object's state, [[name, value], ...]]
Value ObjectFields(const Any* args) {
  const std::vector<const TypeInfo*> lineage = LineageOf(args[0].tag);
  std::vector<FieldInfo> fields;
  for (const TypeInfo* type : lineage) {
    fields.insert(fields.end(), type->fields, type->fields + type->field_count);
  }
  std::vector<Value> entries;
  for (const FieldInfo& field : fields) {
    entries.push_back(
        MakeArray({MakeString(TextOf(field.name)), ReadField(args[0].object, field)}));
  }
  return MakeArray({Boolean(CoverObject(fields, *lineage.back())), MakeArray(entries)});
}

}  // namespace

std::vector<const TypeInfo*> LineageOf(int32_t type_index) {
  std::lock_guard lock(RegistryMutex());
  const TypeInfo* type = tvm.GetTypeInfo(type_index);
  std::vector<const TypeInfo*> lineage(type->ancestors, type->ancestors + type->depth);
  lineage.push_back(type);
  return lineage;
}

Value ReadField(Object* object, const FieldInfo& field) {
  Any value{};
  Check(field.getter(reinterpret_cast<char*>(object) + field.offset, &value));
  return Value::Adopt(value);
}

void AddObjectBuiltins(Builtins& builtins) {
  builtins.insert({"objectFields", {ObjectFields, "An object(this: handle): any"}});
}

}  // namespace ffi_gen
