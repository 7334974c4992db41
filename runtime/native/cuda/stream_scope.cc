#include "stream_scope.h"

#include <algorithm>

#include "../call/scheduler.h"
#include "../tensor/walk.h"

namespace ffi_gen {
namespace {

int OrdinalToEnter(const StreamCell* cells, int count) {
  const bool has_gpu = count > 0 && cuda::IsPresent(cells[0].device());
  return has_gpu ? cells[0].device().id : cuda::DeviceScope::kStay;
}

}  // namespace

[[gnu::hot]] StreamScope::StreamScope(StreamCell* cells, int count, bool on_main)
    : cells_(cells),
      count_(count),
      first_stream_(count > 0 ? cells->stream : nullptr),
      device_(OrdinalToEnter(cells, count)),
      work_(on_main) {
  for (StreamCell* cell = cells; cell != cells + count; ++cell) {
    if (cell->role != kCurrentStream) continue;
    tvm.EnvSetStream(cell->device().type, cell->device().id, cell->stream, &cell->stream);
  }
}

[[gnu::hot]] StreamScope::~StreamScope() {
  if (has_entered_ && count_ == 0) cuda::NoteCallWithoutStream();
  if (has_entered_ && (work_.NeedsSecondPass() || has_mutable_argument_))
    AccessAgain(args_, argument_count_);
  for (int index = count_; index-- > 0;) {
    const StreamCell* cell = cells_ + index;
    if (cell->role != kCurrentStream) continue;
    tvm.EnvSetStream(cell->device().type, cell->device().id, cell->stream, nullptr);
  }
}

[[gnu::noinline]] void StreamScope::AddStreams() {
  for (const StreamCell* cell = cells_; cell != cells_ + count_; ++cell) {
    const Device device = cell->device();
    if (!cuda::IsPresent(device)) continue;
    void* stream = cell->role == kArgumentStream ? cell->stream : cuda::CurrentStream(device);
    // A function that is given a stream has no use for the default one, which would be a barrier.
    const bool follows_argument = cell != cells_ && cells_->role == kArgumentStream &&
                                  cells_->packed_device == cell->packed_device;
    if (stream || cell->role == kArgumentStream || !follows_argument) {
      work_.AddStream(device.id, stream);
    }
  }
}

// A launch pushes all else out of the caches, so the usual call's path is kept short: one stream,
// and tensors that were last used on it.
[[gnu::hot]] void StreamScope::Enter(const Any* args, int32_t count) {
  args_ = args;
  argument_count_ = count;
  if (count_ == 1 && cuda::IsPresent(cells_->device())) {
    const bool is_inherited = cells_->role == kInheritedStream;
    work_.AddStream(cells_->device().id,
                    is_inherited ? cuda::CurrentStream(cells_->device()) : first_stream_);
  } else if (count_ > 0) {
    AddStreams();
  }
  for (const Any* value = args; value != args + count; ++value) {
    if (value->tag > kTensor) return EnterSlowly();
    if (value->tag != kTensor && value->tag != kTensorPointer) continue;
    const TensorCell& cell = TensorOf(*value);
    const bool needs_ordering = IsHost(cell.device) ? cuda::MayHaveRegions(cell)
                                                    : !work_.HasAccess(*value, !IsReadOnly(*value));
    if (needs_ordering) return EnterSlowly();
  }
  if (cuda::IsCapturing()) return EnterSlowly();
  has_entered_ = true;
}

[[gnu::noinline]] void StreamScope::EnterSlowly() {
  if (!cuda::IsDriverOpen()) return;
  const Any* args = args_;
  const int32_t count = argument_count_;
  if (cuda::IsCapturing()) cuda::KeepForGraph(args, count);
  std::vector<Value> pinned;
  ForEachTensor(args, count, Walk::kIntoObjects, [&](const Any& tensor) {
    const TensorCell& cell = TensorOf(tensor);
    if (!IsHost(cell.device)) {
      work_.Access(tensor, !IsReadOnly(tensor));
    } else if (cuda::MayHaveRegions(cell)) {
      pinned.emplace_back(tensor);
    }
  });
  // The function may use pinned memory on the host, in a kernel, or both.
  for (const Value& tensor : pinned) {
    if (work_.IsOrdered()) cuda::AwaitOnHost(TensorOf(*tensor), !IsReadOnly(*tensor));
  }
  for (const Value& tensor : pinned) work_.Access(*tensor, !IsReadOnly(*tensor));
  has_entered_ = true;
  has_mutable_argument_ =
      std::any_of(args, args + count, [](const Any& value) { return value.tag >= kList; });
}

[[gnu::hot]] void StreamScope::Leave(const Any& result) noexcept {
  if (!has_entered_ || result.tag < kTensor) return;
  work_.NeedsSecondPass();
  AccessAgain(&result, 1);
}

[[gnu::noinline]] void StreamScope::AccessAgain(const Any* values, int32_t count) noexcept {
  try {
    ForEachTensor(values, count, Walk::kIntoObjects,
                  [&](const Any& tensor) { work_.Access(tensor, !IsReadOnly(tensor)); });
  } catch (...) {
    // The call itself has happened. A failed device is reported by the next wait.
  }
}

void OrderCallbackValues(const Any* values, int32_t count) {
  cuda::StreamWork work;
  ForEachTensor(values, count, Walk::kIntoContainers, [&](const Any& tensor) {
    if (!IsHost(TensorOf(tensor).device)) work.Access(tensor, !IsReadOnly(tensor));
  });
}

CallersStream::CallersStream(const Any* args, int32_t count) {
  cell_.packed_device = FirstDevice(args, count);
  // An asynchronous call's first resource is its stream, if it has one.
  if (const Job* job = CurrentJob(); job && cell_.packed_device == 0 && !job->resources.empty()) {
    cell_.packed_device = std::max(job->resources[0].first, 0);
  }
  if (cell_.packed_device != 0) cell_.stream = cuda::CurrentStream(cell_.device());
}

}  // namespace ffi_gen
