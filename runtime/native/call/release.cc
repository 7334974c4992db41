#include "release.h"

#include <vector>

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

}  // namespace

void ReleaseContainer(Value container) noexcept {
  for (std::vector<Value> kept;; kept.pop_back()) {
    if (IsLastReference(container->object)) KeepInnerContainers(*container, kept);
    if (kept.empty()) return;
    container = std::move(kept.back());
  }
}

}  // namespace ffi_gen
