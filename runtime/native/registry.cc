// TVM-FFI's tables of global functions and reflected types.
#include "builtins.h"

namespace ffi_gen {
namespace {

// By key, since TVMFFIGetTypeInfo ends the process on an unknown index.
const TypeInfo* FindType(const Any& key) {
  ByteArray bytes = BytesOf(TextOf(key));
  int32_t index;
  if (tvm.TypeKeyToIndex(&bytes, &index) == 0) return tvm.GetTypeInfo(index);
  TakeRaised();
  return nullptr;
}

template <typename Member>
const Member* FindMember(const Member* members, int32_t count, const Any& name) {
  for (int32_t i = 0; i < count; ++i) {
    if (TextOf(members[i].name) == TextOf(name)) return &members[i];
  }
  return nullptr;
}

template <typename Member>
Value DescribeMembers(const Member* members, int32_t count) {
  std::vector<Value> described;
  for (const Member* member = members; member != members + count; ++member) {
    described.push_back(
        MakeArray({MakeString(TextOf(member->name)), MakeString(TextOf(member->doc)),
                   MakeString(TextOf(member->metadata)), Integer(member->flags)}));
  }
  return MakeArray(described);
}

Value GetGlobal(const Any* args) { return FindGlobal(TextOf(args[0])); }

Value SetGlobal(const Any* args) {
  ByteArray name = BytesOf(TextOf(args[0]));
  Check(tvm.FunctionSetGlobal(&name, args[1].object, args[2].integer));
  return {};
}

// The type keys from an index's own up to the root's. The index comes from a live object.
Value Lineage(const Any* args) {
  const TypeInfo* type = tvm.GetTypeInfo(args[0].integer);
  std::vector<Value> keys{MakeString(TextOf(type->key))};
  for (int depth = type->depth; depth-- > 0;)
    keys.push_back(MakeString(TextOf(type->ancestors[depth]->key)));
  return MakeArray(keys);
}

// [index, doc, fields, methods], or None. The doc is None for a type that no ObjectDef describes.
Value DescribeType(const Any* args) {
  const TypeInfo* type = FindType(args[0]);
  if (!type) return {};
  return MakeArray({Integer(type->index),
                    type->metadata ? MakeString(TextOf(type->metadata->doc)) : Value(),
                    DescribeMembers(type->fields, type->field_count),
                    DescribeMembers(type->methods, type->method_count)});
}

Value TypeAttribute(const Any* args) {
  const TypeInfo* type = FindType(args[0]);
  ByteArray name = BytesOf(TextOf(args[1]));
  const AttributeColumn* column = tvm.GetTypeAttrColumn(&name);
  if (!type || !column) return {};
  int32_t row = type->index - column->begin_index;
  return row >= 0 && row < column->size ? column->data[row] : Any{};
}

Value Method(const Any* args) {
  const TypeInfo* type = FindType(args[0]);
  const MethodInfo* method =
      type ? FindMember(type->methods, type->method_count, args[1]) : nullptr;
  return method ? method->method : Any{};
}

// A function that reads the field when given the object alone, and writes it when also given a
// value. None if there is no such field, or if it is read-only and `args[2]` asks to write.
Value FieldAccessor(const Any* args) {
  const TypeInfo* type = FindType(args[0]);
  const FieldInfo* found = type ? FindMember(type->fields, type->field_count, args[1]) : nullptr;
  if (!found || (args[2].integer && !(found->flags & kWritable))) return {};
  return MakeFunction([field = *found](const Any* args, int32_t count) {
    void* address = reinterpret_cast<char*>(args[0].object) + field.offset;
    Any result{};
    if (count == 1) {
      Check(field.getter(address, &result));
    } else if (field.flags & kSetterIsFunction) {
      Invoke(static_cast<Object*>(field.setter), {Pointer(address), args[1]});
    } else {
      Check(reinterpret_cast<int (*)(void*, const Any*)>(field.setter)(address, &args[1]));
    }
    return Value::Adopt(result);
  });
}

// Calls a global function that reads the registry, under the registry's lock. None if it is absent.
Value Query(const Any* args) {
  Value function = FindGlobal(TextOf(args[0]));
  if (function->tag == kNone) return {};
  const SequenceCell& operands = CellOf<SequenceCell>(args[1].object);
  return Invoke(function->object, operands.data, operands.size);
}

Value GlobalNames(const Any*) {
  Value name_at = Invoke(FindGlobal("ffi.FunctionListGlobalNamesFunctor")->object, {});
  std::vector<Value> names(Invoke(name_at->object, {Integer(-1)})->integer);
  for (size_t i = 0; i < names.size(); ++i) names[i] = Invoke(name_at->object, {Integer(i)});
  return MakeArray(names);
}

template <Builtin Body>
Value Locked(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  return Body(args);
}

}  // namespace

void AddRegistryBuiltins(Builtins& builtins) {
  builtins.insert({{"getGlobal", GetGlobal},
                   {"setGlobal", Locked<SetGlobal>},
                   {"globalNames", Locked<GlobalNames>},
                   {"query", Locked<Query>},
                   {"lineage", Locked<Lineage>},
                   {"describeType", Locked<DescribeType>},
                   {"typeAttribute", Locked<TypeAttribute>},
                   {"method", Locked<Method>},
                   {"fieldAccessor", Locked<FieldAccessor>},
                   {"identity", [](const Any* args) { return Value(args[0]); }}});
}

}  // namespace ffi_gen
