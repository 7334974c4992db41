#include "walk.h"

#include <algorithm>
#include <unordered_set>

#include "../call/object_fields.h"
#include "../call/shared_objects.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

bool MayHoldTensors(const Any& value) { return value.tag >= kTensor; }

// Another thread's asynchronous call may be changing it.
bool IsUnsafeToRead(Object* object) {
  return CallbackAccess::IsDenied(object) && FirstHolder(object) != CurrentJob();
}

// Adds what a value holds, last first.
void PushChildren(const Any& value, Walk walk, std::vector<Value>& pending) {
  if (IsUnsafeToRead(value.object)) return;
  if (value.tag == kArray || value.tag == kList) {
    const SequenceCell& sequence = CellOf<SequenceCell>(value.object);
    for (int64_t i = sequence.size; i-- > 0;) {
      if (MayHoldTensors(sequence.data[i])) pending.emplace_back(sequence.data[i]);
    }
  } else if (value.tag == kMap || value.tag == kDict) {
    const std::vector<Value> entries = EntriesOf(value);
    std::copy_if(entries.rbegin(), entries.rend(), std::back_inserter(pending),
                 [](const Value& entry) { return MayHoldTensors(*entry); });
  } else if (value.tag >= kFirstClass && walk == Walk::kIntoObjects) {
    for (const FieldInfo& field : FieldsToFollow(value.tag)) {
      if (Value child = ReadField(value.object, field); MayHoldTensors(*child))
        pending.push_back(child);
    }
  }
}

}  // namespace

void WalkNested(const Any& root, Walk walk, const std::function<bool(const Any&)>& visit) {
  // A flat tuple of tensors is the usual case, and needs no allocation.
  if (root.tag == kArray) {
    const SequenceCell& array = CellOf<SequenceCell>(root.object);
    const Any *begin = array.data, *end = begin + array.size;
    if (std::none_of(begin, end, [](const Any& element) { return element.tag > kTensor; })) {
      while (begin != end && (begin->tag != kTensor || visit(*begin))) ++begin;
      return;
    }
  }
  std::vector<Value> pending;
  std::unordered_set<Object*> seen;
  PushChildren(root, walk, pending);
  while (!pending.empty()) {
    const Value value = std::move(pending.back());
    pending.pop_back();
    if (value->tag == kTensor) {
      if (!visit(*value)) return;
    } else if (seen.insert(value->object).second) {
      PushChildren(*value, walk, pending);
    }
  }
}

int32_t FirstDevice(const Any* values, int32_t count) {
  int32_t device = 0;
  auto is_on_host = [&](const Any& tensor) {
    return (device = PackDevice(TensorOf(tensor).device)) == 0;
  };
  for (const Any* value = values; value != values + count && device == 0; ++value) {
    if (value->tag == kTensor || value->tag == kTensorPointer) is_on_host(*value);
    if (value->tag > kTensor) WalkNested(*value, Walk::kIntoContainers, is_on_host);
  }
  return device;
}

}  // namespace ffi_gen
