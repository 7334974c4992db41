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

// Which classes are thread-safe, by type index.
class ThreadSafety {
 public:
  static ThreadSafety& Get() {
    static auto* table = new ThreadSafety;
    return *table;
  }

  bool IsSafe(int32_t type_index) {
    std::lock_guard lock(mutex_);
    auto [entry, is_new] = classes_.try_emplace(type_index);
    if (is_new) entry->second = IsEnum(type_index);
    return entry->second;
  }

  void MarkSafe(int32_t type_index) {
    std::lock_guard lock(mutex_);
    classes_[type_index] = true;
  }

 private:
  // An enum's entries are constants.
  static bool IsEnum(int32_t type_index) {
    const std::vector<const TypeInfo*> lineage = LineageOf(type_index);
    return std::any_of(lineage.begin(), lineage.end(),
                       [](const TypeInfo* type) { return TextOf(type->key) == "ffi.Enum"; });
  }

  std::mutex mutex_;
  std::unordered_map<int32_t, bool> classes_;
};

// Breadth first and without recursion, since Lists can be deep or cyclic.
class ObjectWalk {
 public:
  explicit ObjectWalk(Job& job) : job_(job) {}

  void Run(const Any* owners, const std::vector<Any>& values) {
    for (; owners->tag != kNone; ++owners) Claim(owners->pointer, /*is_nested=*/false);
    for (const Any& value : values) Add(value, /*is_nested=*/false);
    // Opening one adds more.
    for (size_t i = 0; i < unopened_.size(); ++i) Open(*unopened_[i]);
  }

 private:
  // False if the job has the object already.
  bool Claim(const void* object, bool is_nested) {
    if (is_nested) job_.nested.insert(object);
    if (!seen_.insert(object).second) return false;
    job_.resources.emplace_back(0, object);
    return true;
  }

  void Add(const Any& value, bool is_nested = true) {
    const bool is_immutable = value.tag == kArray || value.tag == kMap;
    const bool is_mutable = value.tag == kList || value.tag == kDict || value.tag == kModule ||
                            (value.tag >= kFirstClass && !ThreadSafety::Get().IsSafe(value.tag));
    const bool is_new = is_mutable ? Claim(value.object, is_nested)
                                   : is_immutable && seen_.insert(value.object).second;
    if (is_new) unopened_.emplace_back(value);
  }

  void Open(Any value) {
    if (auto holder = LastHolder(value.object)) {
      // It may be changing now, so go by what the earlier call found in it.
      for (const void* object : holder->nested) Claim(object, /*is_nested=*/true);
    } else if (value.tag == kArray || value.tag == kList) {
      const SequenceCell& sequence = CellOf<SequenceCell>(value.object);
      for (int64_t i = 0; i < sequence.size; ++i) Add(sequence.data[i]);
    } else if (value.tag == kMap || value.tag == kDict) {
      for (const Value& entry : EntriesOf(value)) Add(*entry);
    } else if (value.tag >= kFirstClass) {
      for (const FieldInfo& field : FieldsToFollow(value.tag)) Add(*ReadField(value.object, field));
    }
  }

  Job& job_;
  std::unordered_set<const void*> seen_;
  std::vector<Value> unopened_;
};

}  // namespace

void ClaimObjects(Job& job, const Any* owners, const std::vector<Any>& values) {
  ObjectWalk(job).Run(owners, values);
}

void MarkThreadSafe(int32_t type_index) { ThreadSafety::Get().MarkSafe(type_index); }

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
