#include "alignment.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "../os/loader.h"
#include "../tensor/tensor.h"

namespace ffi_gen {
namespace {

bool IsTensor(const Any& value) { return value.tag == kTensor || value.tag == kTensorPointer; }

bool IsMisaligned(const Any& value, size_t alignment) {
  if (IsTensor(value)) {
    const TensorCell& tensor = TensorOf(value);
    return reinterpret_cast<uintptr_t>(FirstByte(tensor)) % alignment != 0 &&
           ElementCount(tensor) > 0;
  }
  if (value.tag != kArray) return false;
  const SequenceCell& array = CellOf<SequenceCell>(value.object);
  return std::any_of(array.data, array.data + array.size,
                     [&](const Any& element) { return IsMisaligned(element, alignment); });
}

// Stands for a tensor's memory during one call.
class AlignedCopy {
 public:
  AlignedCopy(const TensorCell& tensor, size_t alignment)
      : original_(FirstByte(tensor)), reach_(ReachOf(tensor)) {
    before_.assign(original_ + reach_.first, original_ + reach_.second);
    memory_.reset(new char[before_.size() + alignment], std::default_delete<char[]>());
    data_ = static_cast<char*>(memory_.get()) - reach_.first;
    data_ += -reinterpret_cast<uintptr_t>(data_) % alignment;
    std::memcpy(data_ + reach_.first, before_.data(), before_.size());
  }

  bool Serves(const TensorCell& tensor) const {
    return FirstByte(tensor) == original_ && ReachOf(tensor) == reach_;
  }

  // It owns the memory, since a result may be a view of it.
  Value As(TensorCell layout) const {
    layout.data = data_;
    layout.byte_offset = 0;
    return MakeTensor(layout, memory_);
  }

  // Only the bytes that the kernel changed: an input may be read-only, or overlap an output, and
  // other threads may be writing between a strided tensor's elements.
  void WriteBack() const {
    const char* after = data_ + reach_.first;
    char* target = original_ + reach_.first;
    if (std::memcmp(after, before_.data(), before_.size()) == 0) return;
    for (size_t i = 0; i < before_.size(); ++i) {
      if (after[i] != before_[i]) target[i] = after[i];
    }
  }

 private:
  char* original_;
  std::pair<int64_t, int64_t> reach_;
  std::vector<char> before_;
  std::shared_ptr<void> memory_;
  char* data_;
};

class AlignedCall {
 public:
  explicit AlignedCall(size_t alignment) : alignment_(alignment) {}

  // Also after an error, as the kernel may have written before it failed.
  ~AlignedCall() {
    for (const AlignedCopy& copy : copies_) copy.WriteBack();
  }

  Value Align(const Any& value, const std::string& subject) {
    if (!IsMisaligned(value, alignment_)) return value;
    if (IsTensor(value)) return AlignTensor(TensorOf(value), subject);
    const SequenceCell& array = CellOf<SequenceCell>(value.object);
    std::vector<Value> elements;
    for (int64_t i = 0; i < array.size; ++i) {
      elements.push_back(Align(array.data[i], subject + "[" + std::to_string(i) + "]"));
    }
    return MakeArray(elements);
  }

 private:
  Value AlignTensor(const TensorCell& tensor, const std::string& subject) {
    if (tensor.device.type != kCpu) {
      throw Failure{kTypeError, subject + " must start at a multiple of " +
                                    std::to_string(alignment_) +
                                    " bytes, got a misaligned view. Pass its clone()."};
    }
    // Memory that is passed twice stays one, for kernels that work in place.
    for (const AlignedCopy& copy : copies_) {
      if (copy.Serves(tensor)) return copy.As(tensor);
    }
    return copies_.emplace_back(tensor, alignment_).As(tensor);
  }

  size_t alignment_;
  std::vector<AlignedCopy> copies_;
};

// Modules of libraries are never freed, so their addresses stay theirs.
struct TvmModules {
  std::mutex mutex;
  std::set<const Object*> all;
};

TvmModules& tvm_modules = *new TvmModules;

}  // namespace

Value AlignArguments(Value function, size_t alignment, std::vector<std::string> subjects) {
  return MakeFunction([=](const Any* args, int32_t count) {
    auto is_misaligned = [&](const Any& value) { return IsMisaligned(value, alignment); };
    if (std::none_of(args, args + count, is_misaligned))
      return Invoke(function->object, args, count);
    AlignedCall call(alignment);
    std::vector<Value> aligned;
    std::vector<Any> views;
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      const std::string subject =
          i < subjects.size() ? subjects[i] : "argument " + std::to_string(i + 1);
      views.push_back(*aligned.emplace_back(call.Align(args[i], subject)));
    }
    return Invoke(function->object, views.data(), views.size());
  });
}

void NoteCompilerOf(void* library, const Any& module) {
  // TVM's LLVM back end exports its own float16 conversions from every library. Other compilers
  // take them from libgcc, which hides them.
  if (!os::FindOwnSymbol(library, "__truncsfhf2")) return;
  std::lock_guard lock(tvm_modules.mutex);
  tvm_modules.all.insert(module.object);
}

Value AlignIfFromTvm(const Any& module, Value function) {
  constexpr size_t kTvmAlignment = 64;
  std::lock_guard lock(tvm_modules.mutex);
  if (function->tag == kNone || tvm_modules.all.count(module.object) == 0) return function;
  return AlignArguments(std::move(function), kTvmAlignment, {});
}

}  // namespace ffi_gen
