#include "object_fields.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "../builtins.h"

namespace ffi_gen {
namespace {

std::vector<FieldInfo> FieldsOf(const std::vector<const TypeInfo*>& lineage) {
  std::vector<FieldInfo> fields;
  for (const TypeInfo* type : lineage) {
    fields.insert(fields.end(), type->fields, type->fields + type->field_count);
  }
  return fields;
}

// Whether any type in the field's schema passes the test. The schema is JSON inside a JSON string.
template <typename Test>
bool NamesType(const FieldInfo& field, Test test) {
  constexpr std::string_view kKey = R"(\"type\":\")";
  const std::string_view text = TextOf(field.metadata);
  for (size_t at = 0; (at = text.find(kKey, at)) != text.npos;) {
    at += kKey.size();
    if (test(text.substr(at, text.find('\\', at) - at))) return true;
  }
  return false;
}

bool MayBeMutable(std::string_view type) {
  static const auto* immutable = new std::set<std::string_view>{
      "None",       "int",       "bool",      "float",        "DataType",   "Device",
      "ffi.String", "ffi.Bytes", "ffi.Shape", "ffi.Function", "ffi.Array",  "ffi.Map",
      "Optional",   "Variant",   "Tuple",     "void*",        "const char*"};
  return immutable->count(type) == 0 && type.rfind("std::", 0) != 0;
}

bool IsMutableContainer(std::string_view type) {
  return type == "ffi.Tensor" || type == "ffi.List" || type == "ffi.Dict";
}

// How many C++ members the fields stand for. None if they leave a gap that padding cannot explain.
struct Coverage {
  int64_t members = 0;
  bool has_padding = false;
};

Coverage CoverageOf(std::vector<FieldInfo> fields, const TypeInfo& type) {
  std::sort(fields.begin(), fields.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
  Coverage coverage;
  int64_t end = sizeof(Object);
  for (const FieldInfo& field : fields) {
    if (field.offset - end >= field.alignment) return {};
    // One member can have two names.
    coverage.members += field.offset >= end;
    coverage.has_padding |= field.offset > end;
    end = std::max(end, field.offset + field.size);
  }
  const int64_t size = type.metadata ? type.metadata->total_size : 0;
  if (size < end || size - end >= int64_t{alignof(Object)}) return {};
  coverage.has_padding |= size > end;
  return coverage;
}

// [the members that the fields cover, whether there is padding, [[name, value], ...]]
Value ObjectFields(const Any* args) {
  const std::vector<const TypeInfo*> lineage = LineageOf(args[0].tag);
  const std::vector<FieldInfo> fields = FieldsOf(lineage);
  std::vector<Value> entries;
  for (const FieldInfo& field : fields) {
    entries.push_back(
        MakeArray({MakeString(TextOf(field.name)), ReadField(args[0].object, field)}));
  }
  const Coverage coverage = CoverageOf(fields, *lineage.back());
  return MakeArray({Real(coverage.members), Boolean(coverage.has_padding), MakeArray(entries)});
}

}  // namespace

std::vector<const TypeInfo*> LineageOf(int32_t type_index) {
  std::lock_guard lock(RegistryMutex());
  const TypeInfo* type = tvm.GetTypeInfo(type_index);
  std::vector<const TypeInfo*> lineage(type->ancestors, type->ancestors + type->depth);
  lineage.push_back(type);
  return lineage;
}

const std::vector<FieldInfo>& FieldsToFollow(int32_t type_index) {
  static auto* mutex = new std::mutex;
  static auto* known = new std::unordered_map<int32_t, std::vector<FieldInfo>>;
  std::unique_lock lock(*mutex);
  if (auto found = known->find(type_index); found != known->end()) return found->second;
  // A library's initialiser holds the registry's lock, and may make calls.
  lock.unlock();
  const std::vector<const TypeInfo*> lineage = LineageOf(type_index);
  const TypeMetadata* metadata = lineage.back()->metadata;
  const bool is_ir = metadata && metadata->structural_kind != 0;
  std::vector<FieldInfo> fields;
  for (const FieldInfo& field : FieldsOf(lineage)) {
    if (NamesType(field, is_ir ? IsMutableContainer : MayBeMutable)) fields.push_back(field);
  }
  lock.lock();
  return known->try_emplace(type_index, std::move(fields)).first->second;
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
