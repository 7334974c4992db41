#include "shared_objects.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "../tvm_ffi.h"
#include "object_fields.h"

namespace ffi_gen {
namespace {

thread_local const CallbackAccess* innermost_access = nullptr;

struct ClassSharing {
  bool is_thread_safe = false;
  // The fields that may be a List or Dict. A method can change those, so whoever holds the object
  // holds them too.
  std::vector<FieldInfo> container_fields;
};

// By type index. Entries are never removed.
class SharingTable {
 public:
  static SharingTable& Get() {
    static auto* table = new SharingTable;
    return *table;
  }

  // Null for a class that is thread-safe.
  const std::vector<FieldInfo>* ContainerFields(int32_t type_index) {
    std::lock_guard lock(mutex_);
    auto [entry, is_new] = classes_.try_emplace(type_index);
    if (is_new) entry->second = Describe(type_index);
    return entry->second.is_thread_safe ? nullptr : &entry->second.container_fields;
  }

  void MarkThreadSafe(int32_t type_index) {
    std::lock_guard lock(mutex_);
    classes_[type_index].is_thread_safe = true;
  }

 private:
  static ClassSharing Describe(int32_t type_index) {
    ClassSharing sharing;
    for (const TypeInfo* type : LineageOf(type_index)) {
      // An enum's entries are constants.
      if (TextOf(type->key) == "ffi.Enum") sharing.is_thread_safe = true;
      std::copy_if(type->fields, type->fields + type->field_count,
                   std::back_inserter(sharing.container_fields), [](const FieldInfo& field) {
                     // Dict and Optional fields declare no type of their own.
                     const int32_t type = field.static_type_index;
                     return type == kList || type == kDict || type == kObject || type < kNone;
                   });
    }
    return sharing;
  }

  std::mutex mutex_;
  std::unordered_map<int32_t, ClassSharing> classes_;
};

// Breadth first and without recursion, since Lists can be deep or cyclic.
class ObjectWalk {
 public:
  explicit ObjectWalk(Job& job) : job_(job) {}

  void Run(const Any* owners, const std::vector<Any>& values) {
    for (; owners->tag != kNone; ++owners) {
      if (seen_.insert(owners->pointer).second) job_.resources.emplace_back(0, owners->pointer);
    }
    for (const Any& value : values) Add(value);
    job_.first_nested = job_.resources.size();
    // Opening one adds more.
    for (size_t i = 0; i < unopened_.size(); ++i) Open(*unopened_[i]);
  }

 private:
  void Add(const Any& value) {
    const bool is_immutable = value.tag == kArray || value.tag == kMap;
    const bool is_mutable = value.tag == kList || value.tag == kDict || value.tag == kModule ||
                            (value.tag >= kFirstClass && table_.ContainerFields(value.tag));
    if (!(is_immutable || is_mutable) || !seen_.insert(value.object).second) return;
    if (is_mutable) job_.resources.emplace_back(0, value.object);
    unopened_.emplace_back(value);
  }

  void Open(Any value) {
    if (auto holder = LastHolder(value.object)) {
      // It may be changing now, so go by what the earlier call found in it.
      for (size_t i = holder->first_nested; i < holder->resources.size(); ++i) {
        const Resource& nested = holder->resources[i];
        if (seen_.insert(nested.second).second) job_.resources.push_back(nested);
      }
    } else if (value.tag == kArray || value.tag == kList) {
      const SequenceCell& sequence = CellOf<SequenceCell>(value.object);
      for (int64_t i = 0; i < sequence.size; ++i) Add(sequence.data[i]);
    } else if (value.tag == kMap || value.tag == kDict) {
      for (const Value& entry : EntriesOf(value)) Add(*entry);
    } else if (const auto* fields = table_.ContainerFields(value.tag)) {
      for (const FieldInfo& field : *fields) {
        const Value content = ReadField(value.object, field);
        if (content->tag == kList || content->tag == kDict) Add(*content);
      }
    }
  }

  Job& job_;
  SharingTable& table_ = SharingTable::Get();
  std::unordered_set<const void*> seen_;
  std::vector<Value> unopened_;
};

}  // namespace

void ClaimObjects(Job& job, const Any* owners, const std::vector<Any>& values) {
  ObjectWalk(job).Run(owners, values);
}

void MarkThreadSafe(int32_t type_index) { SharingTable::Get().MarkThreadSafe(type_index); }

CallbackAccess::CallbackAccess(const Job* job, const Any* args, int32_t count)
    : job_(job), args_(args), count_(count), outer_(std::exchange(innermost_access, this)) {}

CallbackAccess::~CallbackAccess() { innermost_access = outer_; }

bool CallbackAccess::IsDenied(Object* object) {
  const Job* holder = FirstHolder(object);
  if (!holder) return false;
  auto is_object = [&](const Any& arg) { return arg.tag >= kObject && arg.object == object; };
  for (const CallbackAccess* access = innermost_access; access; access = access->outer_) {
    if (access->job_ == holder) return false;
    if (std::any_of(access->args_, access->args_ + access->count_, is_object)) return false;
  }
  return true;
}

}  // namespace ffi_gen
