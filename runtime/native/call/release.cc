#include "release.h"

#include <vector>

#include "../builtins.h"

namespace ffi_gen {
namespace {

bool IsLastReference(Object* object) {
  // The low half counts the strong references.
  return static_cast<uint32_t>(__atomic_load_n(&object->counts, __ATOMIC_ACQUIRE)) == 1;
}

void KeepInnerContainers(const Any& container, std::vector<Value>& kept) {
  if (container.tag == kArray || container.tag == kList) {
    const SequenceCell& sequence = CellOf<SequenceCell>(container.object);
    for (int64_t i = 0; i < sequence.size; ++i) {
      if (IsContainer(sequence.data[i].tag)) kept.emplace_back(sequence.data[i]);
    }
  } else {
    for (Value& entry : EntriesOf(container)) {
      if (IsContainer(entry->tag)) kept.push_back(std::move(entry));
    }
  }
}

// The value that a List has at an index, or a Dict at a key. None if there is none.
Value ElementAt(const Any& container, const Any& key) {
  if (container.tag == kList) {
    const SequenceCell& list = CellOf<SequenceCell>(container.object);
    return key.integer >= 0 && key.integer < list.size ? list.data[key.integer] : Any{};
  }
  static Object* const count = FindGlobal("ffi.DictCount").Release().object;
  static Object* const get = FindGlobal("ffi.DictGetItem").Release().object;
  return Invoke(count, {container, key})->integer ? Invoke(get, {container, key}) : Value();
}

// Wraps a function that drops one element of a List or Dict, or all when it is given no key.
Value WithDeepRelease(const Any* operands) {
  return MakeFunction([operation = Value(operands[0])](const Any* args, int32_t count) {
    std::vector<Value> dropped;
    if (count == 1) {
      KeepInnerContainers(args[0], dropped);
    } else if (Value element = ElementAt(args[0], args[1]); IsContainer(element->tag)) {
      dropped.push_back(std::move(element));
    }
    Value result = Invoke(operation->object, args, count);
    for (Value& container : dropped) ReleaseContainer(std::move(container));
    return result;
  });
}

}  // namespace

void AddReleaseBuiltins(Builtins& builtins) {
  builtins.insert(
      {"withDeepRelease", {WithDeepRelease, "List(operation: handle): permanentHandle"}});
}

void ReleaseContainer(Value container) noexcept {
  for (std::vector<Value> kept;; kept.pop_back()) {
    if (IsLastReference(container->object)) KeepInnerContainers(*container, kept);
    if (kept.empty()) return;
    container = std::move(kept.back());
  }
}

}  // namespace ffi_gen
