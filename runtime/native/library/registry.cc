// TVM-FFI's tables of global functions and reflected types.
#include "../builtins.h"
#include "alignment.h"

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
                   MakeString(TextOf(member->metadata)), Real(member->flags)}));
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
  return MakeArray({Real(type->index),
                    type->metadata ? MakeString(TextOf(type->metadata->doc)) : Value(),
                    DescribeMembers(type->fields, type->field_count),
                    DescribeMembers(type->methods, type->method_count)});
}

Value TypeAttribute(const Any& key, std::string_view attribute) {
  const TypeInfo* type = FindType(key);
  ByteArray name = BytesOf(attribute);
  const AttributeColumn* column = tvm.GetTypeAttrColumn(&name);
  if (!type || !column) return {};
  int32_t row = type->index - column->begin_index;
  return row >= 0 && row < column->size ? column->data[row] : Any{};
}

// The constructor that TVM-FFI generates from a type's fields.
Value GeneratedInit(const Any* args) { return TypeAttribute(args[0], "__ffi_init__"); }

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

// A reflected enum's entries by name, with other keys among them. Empty for any other type.
Value EnumEntries(const Any* args) {
  // TVM-FFI 0.1.13 moved the entries from a Dict of their own into a state object.
  Value holder = TypeAttribute(args[0], "__ffi_enum__");
  if (holder->tag == kNone) holder = TypeAttribute(args[0], "__ffi_enum_entries__");
  if (holder->tag == kDict) return holder;
  const Value state = MakeString("ffi.EnumState"), field = MakeString("indexes");
  const Any question[] = {*state, *field, Boolean(false)};
  const Value getter = holder->tag == kNone ? Value() : FieldAccessor(question);
  return getter->tag == kNone ? Invoke(tvm.make_map, {}) : Invoke(getter->object, {*holder});
}

Value ModuleFunction(const Any* args) {
  return AlignIfFromTvm(args[0], Invoke(tvm.module_function, args, 3));
}

Value ExportedFunction(const Any* args) {
  const Any question[] = {args[0], args[1], /*query_imports=*/Boolean(false)};
  return ModuleFunction(question);
}

// Calls a global function that reads the registry, under the registry's lock. None if it is absent.
Value Query(const Any* args) {
  Value function = FindGlobal(TextOf(args[0]));
  if (function->tag == kNone) return {};
  const SequenceCell& operands = CellOf<SequenceCell>(args[1].object);
  return Invoke(function->object, operands.data, operands.size);
}

Value GlobalNames(const Any*) { return MakeArray(GlobalNamesIn(Invoke(tvm.global_names, {}))); }

template <BuiltinBody Body>
Value Locked(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  return Body(args);
}

}  // namespace

void AddRegistryBuiltins(Builtins& builtins) {
  builtins.insert({
      {"getGlobal", {GetGlobal, "getGlobalFunction(name: string): permanentHandle"}},
      {"getOwnedGlobal", {GetGlobal, "getGlobalFunction(name: string): handle"}},
      {"setGlobal",
       {Locked<SetGlobal>,
        "registerGlobalFunction(name: string, fn: function, override: bool): void"}},
      {"globalNames", {Locked<GlobalNames>, "listGlobalFunctions(): any"}},
      {"query", {Locked<Query>, "queryRegistry(name: string, operands: any): any"}},
      {"getExport",
       {ExportedFunction, "Module.getFunction(module, name: string): permanentHandle"}},
      {"getModuleFunction",
       {ModuleFunction,
        "Module.getFunction(this: module, name: string, queryImports: bool): handle"}},
      {"lineage", {Locked<Lineage>, "typeKey(index: int32): any"}},
      {"describeType", {Locked<DescribeType>, "describeType(typeKey: string): any"}},
      {"generatedInit", {Locked<GeneratedInit>, "generatedInit(typeKey: string): permanentHandle"}},
      {"enumEntries", {Locked<EnumEntries>, "enumEntries(typeKey: string): any"}},
      {"method", {Locked<Method>, "method(typeKey: string, name: string): permanentHandle"}},
      {"fieldAccessor",
       {Locked<FieldAccessor>,
        "fieldAccessor(typeKey: string, name: string, writes: bool): permanentHandle"}},
      {"identity", {[](const Any* args) { return Value(args[0]); }, "convert(any): any"}},
  });
}

}  // namespace ffi_gen
