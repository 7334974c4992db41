#include "streams.h"

#include <algorithm>
#include <chrono>

#include "../tvm_ffi.h"
#include "driver.h"

namespace ffi_gen::cuda {
namespace {

std::atomic<uint64_t> last_tick{0};

// A bit for each device, modulo 64: see NoteCallWithoutStream.
std::atomic<uint64_t> devices_with_unseen_work{0};

std::atomic<int> default_stream_pauses{0};
thread_local bool is_pausing_default_stream = false;

std::vector<TrackedStream*>& Streams() {
  static auto* streams = new std::vector<TrackedStream*>;
  return *streams;
}

// A cache of the lasting streams, which a call can read without the lock.
std::atomic<TrackedStream*>& RecentSlot(int ordinal, void* handle) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  static std::atomic<TrackedStream*> recent[256];
  return recent[(reinterpret_cast<uintptr_t>(handle) + ordinal) * kGoldenRatio >> 56];
}

TrackedStream* FindRecent(int ordinal, void* handle) {
  TrackedStream* stream = RecentSlot(ordinal, handle);
  return stream && stream->handle() == handle && stream->ordinal() == ordinal ? stream : nullptr;
}

inline void RaiseTo(std::atomic<uint64_t>& value, uint64_t least) {
  uint64_t known = value;
  while (known < least && !value.compare_exchange_weak(known, least)) continue;
}

uint64_t DeviceBit(int ordinal) { return uint64_t{1} << ordinal % 64; }

// Tests under the lock, so that no pause begins between a call's test and its being counted.
// Bounded, since the other thread may be waiting for this one. CUDA then reports the conflict.
template <typename Condition>
void PollUntil(std::unique_lock<std::mutex>& lock, std::chrono::seconds limit,
               Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    lock.lock();
  }
}

}  // namespace

std::mutex& TrackingMutex() {
  static auto* mutex = new std::mutex;
  return *mutex;
}

uint64_t Tick() { return ++last_tick; }

bool Fence::IsKnownPassed() const { return stream_.passed_epoch_ >= epoch_; }

int Fence::Close() { return stream_.open_fence_.get() == this ? stream_.CloseEpoch() : kSuccess; }

bool Fence::HasPassed() {
  if (IsKnownPassed()) return true;
  RelaxedCapture relaxed;
  int status = Close();
  if (status == kSuccess && event_) status = RequireDriver().cuEventQuery(event_.get());
  if (status == kSuccess) RaiseTo(stream_.passed_epoch_, epoch_);
  return status == kSuccess || IsFatal(status);
}

bool Fence::HoldBack(TrackedStream& waiter) {
  if (&waiter == &stream_ || last_waiter_ == waiter.id_ || IsKnownPassed()) return true;
  const int status = Close();
  DeviceScope device(waiter.ordinal_);
  const bool is_waiter_captured = IsCaptured(waiter.handle_);
  if (status == kCaptureUnsupported) {
    // A library that captures both streams orders them itself.
    if (is_waiter_captured) return true;
    throw Failure{"CudaError",
                  "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED: this tensor was last used on a stream "
                  "that a graph capture now holds, so no other stream can wait for it."};
  }
  Check(status);
  if (!event_) return true;
  if (is_waiter_captured) return false;
  Check(RequireDriver().cuStreamWaitEvent(waiter.handle_, event_.get(), 0));
  last_waiter_ = waiter.id_;
  return true;
}

int Fence::WaitOnHost() {
  RelaxedCapture relaxed;
  {
    std::lock_guard lock(TrackingMutex());
    if (IsKnownPassed()) return kSuccess;
    if (const int status = Close()) return status;
  }
  const int status = event_ ? RequireDriver().cuEventSynchronize(event_.get()) : kSuccess;
  if (status == kSuccess) RaiseTo(stream_.passed_epoch_, epoch_);
  return status;
}

TrackedStream& TrackedStream::Find(int ordinal, void* handle) {
  constexpr size_t kManyStreams = 64;
  if (handle == kLegacyStream) handle = nullptr;
  for (TrackedStream* stream : Streams()) {
    if (stream->handle_ == handle && stream->ordinal_ == ordinal) return *stream;
  }
  TrackedStream* default_stream = handle ? &Find(ordinal, nullptr) : nullptr;
  auto is_finished = [](TrackedStream* stream) {
    if (stream->kind_ != kForeign || stream->IsInCall()) return false;
    const std::shared_ptr<Fence> fence = stream->PendingFence();
    return !fence || fence->HasPassed();
  };
  auto& all = Streams();
  const auto finished =
      all.size() < kManyStreams ? all.end() : std::find_if(all.begin(), all.end(), is_finished);
  TrackedStream& stream = finished == all.end() ? *all.emplace_back(new TrackedStream) : **finished;
  stream.Assign(ordinal, handle, handle ? kForeign : kDefault);
  stream.default_stream_ = default_stream;
  return stream;
}

void TrackedStream::Assign(int ordinal, void* handle, Kind kind) {
  ordinal_ = ordinal;
  handle_ = handle;
  kind_ = kind;
  id_ = Tick();
  passed_epoch_ = closed_epoch_ = id_;
  epoch_ = Tick();
  open_fence_ = std::make_shared<Fence>(*this, epoch_);
  closed_fence_ = nullptr;
}

const std::vector<TrackedStream*>& TrackedStream::All() { return Streams(); }

TrackedStream* TrackedStream::FindLasting(int ordinal, void* handle) {
  if (TrackedStream* recent = FindRecent(ordinal, handle)) return recent;
  std::lock_guard lock(TrackingMutex());
  TrackedStream& stream = Find(ordinal, handle);
  return stream.kind_ == kForeign ? nullptr : RecentSlot(ordinal, handle) = &stream;
}

std::shared_ptr<void> TrackedStream::Lease(int ordinal, Kind kind) {
  DeviceScope device(ordinal);
  RelaxedCapture relaxed;
  const Driver& driver = RequireDriver();
  std::unique_lock lock(TrackingMutex());
  const auto idle = std::find_if(Streams().begin(), Streams().end(), [&](TrackedStream* stream) {
    return stream->kind_ == kind && stream->ordinal_ == ordinal && !stream->is_leased_ &&
           !stream->IsInCall() && !IsCaptured(stream->handle_) &&
           driver.cuStreamQuery(stream->handle_) == kSuccess;
  });
  void* handle = idle == Streams().end() ? nullptr : (*idle)->handle_;
  const unsigned flags = kind == kOrdered ? kBlockingStream : kNonBlockingStream;
  if (!handle) Check(driver.cuStreamCreate(&handle, flags));
  TrackedStream& leased = Find(ordinal, handle);
  leased.kind_ = kind;
  leased.is_leased_ = true;
  lock.unlock();
  return {handle, [&leased](void*) {
            std::lock_guard lock(TrackingMutex());
            leased.is_leased_ = false;
          }};
}

void TrackedStream::NoteUse(uint64_t time) { RaiseTo(last_use_, time); }

std::shared_ptr<Fence> TrackedStream::PendingFence() const {
  if (HasOpenWork()) return open_fence_;
  return IsKnownIdle() ? nullptr : closed_fence_;
}

// An event in the default stream would wait for every blocking stream, and hold all of them up. One
// in an empty blocking stream waits for the default stream alone.
void* TrackedStream::DefaultStreamFollower() {
  if (!follower_) RequireDriver().cuStreamCreate(&follower_, kBlockingStream);
  return follower_;
}

int TrackedStream::RecordOpenFence(void* handle) {
  const Driver& driver = RequireDriver();
  std::shared_ptr<void>& event = open_fence_->event_;
  if (!event) {
    void* created;
    if (const int status = driver.cuEventCreate(&created, kEventWithoutTiming)) return status;
    event.reset(created, driver.cuEventDestroy_v2);
  }
  return driver.cuEventRecord(event.get(), handle);
}

int TrackedStream::CloseEpoch(bool is_alive) noexcept try {
  const bool is_elsewhere = handle_ == kPerThreadStream && thread_ != std::this_thread::get_id();
  const bool can_record = kind_ != kForeign || ((is_alive || IsInCall()) && !is_elsewhere);
  const bool has_work = HasOpenWork();
  DeviceScope device(ordinal_);
  RelaxedCapture relaxed;
  void* handle = kind_ == kDefault && !has_work ? DefaultStreamFollower() : handle_;
  if (can_record && IsCaptured(handle)) return kCaptureUnsupported;
  if (kind_ == kDefault && has_work) devices_with_unseen_work &= ~DeviceBit(ordinal_);
  // Before the event is recorded, so that a call that queues work after it sees the change.
  const uint64_t closing = epoch_.exchange(Tick());
  if (can_record) {
    if (const int status = RecordOpenFence(handle)) return status;
  } else if (!open_fence_->event_ && closed_fence_) {
    open_fence_->event_ = closed_fence_->event_;
  }
  if (has_work || used_epoch_ > closed_epoch_) closed_work_epoch_ = open_fence_->epoch_;
  closed_epoch_ = closing;
  closed_fence_ = std::exchange(open_fence_, std::make_shared<Fence>(*this, epoch_));
  return kSuccess;
} catch (const Failure&) {
  return kInvalidContext;
}

// Asynchronous calls run on other threads. Chaining the threads' streams makes them act as one.
void TrackedStream::MoveToThisThread() {
  if (handle_ != kPerThreadStream || thread_ == std::this_thread::get_id()) return;
  CloseEpoch();
  thread_ = std::this_thread::get_id();
  DeviceScope device(ordinal_);
  if (!closed_fence_->event_ || IsCaptured(handle_)) return;
  Check(RequireDriver().cuStreamWaitEvent(handle_, closed_fence_->event_.get(), 0));
}

void TrackedStream::CountCall(int change, bool on_main) {
  if (on_main) {
    main_calls_.store(main_calls_ + change, std::memory_order_release);
  } else {
    calls_ += change;
  }
}

inline void TrackedStream::EndCall(bool on_main) {
  RaiseTo(used_epoch_, epoch_);
  RaiseTo(last_use_, last_tick);
  CountCall(-1, on_main);
}

[[gnu::hot]] StreamUse::StreamUse(int ordinal, void* handle, bool on_main)
    : stream_(FindRecent(ordinal, handle)), on_main_(on_main) {
  if (stream_) {
    stream_->CountCall(1, on_main);
    const TrackedStream* other = stream_->default_stream_;
    if (other ? other->used_epoch_ <= other->closed_epoch_ : default_stream_pauses == 0) return;
    stream_->CountCall(-1, on_main);
  }
  BeginSlowly(ordinal, handle);
}

[[gnu::noinline]] void StreamUse::BeginSlowly(int ordinal, void* handle) {
  std::unique_lock lock(TrackingMutex());
  if ((!handle || handle == kLegacyStream) && !is_pausing_default_stream) {
    PollUntil(lock, std::chrono::seconds(10), [] { return default_stream_pauses == 0; });
  }
  stream_ = &TrackedStream::Find(ordinal, handle);
  if (stream_->kind_ != TrackedStream::kForeign) RecentSlot(ordinal, handle) = stream_;
  // Closed later, the default stream's epoch would also wait for what this stream queues now.
  TrackedStream* other = stream_->default_stream_;
  if (other && other->used_epoch_ > other->closed_epoch_) other->CloseEpoch();
  stream_->MoveToThisThread();
  stream_->CountCall(1, on_main_);
}

[[gnu::hot]] StreamUse::~StreamUse() {
  if (stream_->kind_ == TrackedStream::kForeign) {
    EndForeign();
  } else {
    stream_->EndCall(on_main_);
  }
}

[[gnu::noinline]] void StreamUse::EndForeign() {
  std::lock_guard lock(TrackingMutex());
  try {
    if (IsInUse() || stream_->handle_ == kPerThreadStream) {
      DeviceScope device(stream_->ordinal_);
      stream_->MoveToThisThread();
      if (!IsCaptured(stream_->handle_)) stream_->RecordOpenFence(stream_->handle_);
    }
  } catch (const Failure&) {
    // The device has failed, and the next wait reports that.
  }
  stream_->EndCall(on_main_);
}

void NoteCallWithoutStream() {
  if (devices_with_unseen_work != UINT64_MAX) devices_with_unseen_work = UINT64_MAX;
}

bool NeedsDefaultStream(int ordinal) {
  const bool has_unseen_work = devices_with_unseen_work & DeviceBit(ordinal);
  return has_unseen_work || TrackedStream::FindLasting(ordinal, nullptr)->HasOpenWork();
}

void Synchronize(int ordinal, void* handle) {
  if ((!handle || handle == kLegacyStream) && NeedsDefaultStream(ordinal)) {
    StreamUse opens_an_epoch(ordinal, nullptr);
  }
  std::shared_ptr<Fence> fence;
  {
    std::lock_guard lock(TrackingMutex());
    TrackedStream& stream = TrackedStream::Find(ordinal, handle);
    stream.MoveToThisThread();
    fence = stream.open_fence_;
    // Not cuStreamSynchronize, which would not wait for a kernel that went to the default stream.
    Check(stream.CloseEpoch(/*is_alive=*/true));
  }
  Check(fence->WaitOnHost());
}

DefaultStreamPause::DefaultStreamPause(int ordinal) {
  const TrackedStream* stream = TrackedStream::FindLasting(ordinal, nullptr);
  is_pausing_default_stream = true;
  std::unique_lock lock(TrackingMutex());
  ++default_stream_pauses;
  PollUntil(lock, std::chrono::seconds(1), [&] { return !stream->IsInCall(); });
}

DefaultStreamPause::~DefaultStreamPause() {
  is_pausing_default_stream = false;
  --default_stream_pauses;
}

}  // namespace ffi_gen::cuda
