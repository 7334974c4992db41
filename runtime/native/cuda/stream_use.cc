#include "stream_use.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "../tvm_ffi.h"
#include "driver.h"

namespace ffi_gen::cuda {

struct KnownStream {
  const int ordinal;
  void* const handle;
  // Ours or the default stream. A foreign one may be destroyed whenever no call is using it.
  std::atomic<bool> is_lasting;
  bool is_leased = false;
  std::atomic<int> open_uses{0};
  // Only the main thread writes its own count, which spares each launch two locked instructions.
  std::atomic<int> main_open_uses{0};
  std::atomic<uint64_t> last_use{0};
  // For a foreign stream: the end of its last use.
  std::shared_ptr<Fence> fence{};

  bool IsOpen() const { return open_uses > 0 || main_open_uses > 0; }

  void CountUse(int change, bool on_main) {
    if (on_main) {
      main_open_uses.store(main_open_uses + change, std::memory_order_release);
    } else {
      open_uses += change;
    }
  }
};

namespace {

struct Retired {
  std::shared_ptr<void> resource;
  uint64_t birth;
  int ordinal;
  size_t bytes;
  std::vector<std::shared_ptr<Fence>> fences;

  bool HasPassed() const {
    return std::all_of(fences.begin(), fences.end(),
                       [](const auto& fence) { return fence->HasPassed(); });
  }
};

struct Ledger {
  std::mutex mutex;
  std::vector<std::unique_ptr<KnownStream>> streams;
  std::deque<Retired> retired;
  size_t retired_bytes = 0;
  int pauses = 0;
  std::vector<Retired> paused;
  // 0 until something has been born, and until then nothing needs tracking.
  std::atomic<uint64_t> clock{0};
};

Ledger& TheLedger() {
  static auto* ledger = new Ledger;
  return *ledger;
}

// Lasting streams are never forgotten, so a call can find them here without the ledger's lock.
std::atomic<KnownStream*>& RecentSlot(int ordinal, void* handle) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  static std::atomic<KnownStream*> recent[256];
  return recent[(reinterpret_cast<uintptr_t>(handle) + ordinal) * kGoldenRatio >> 56];
}

KnownStream& Lookup(Ledger& ledger, int ordinal, void* handle) {
  constexpr size_t kCrowded = 64;
  for (auto& stream : ledger.streams) {
    if (stream->handle == handle && stream->ordinal == ordinal) return *stream;
  }
  if (ledger.streams.size() >= kCrowded) {
    auto is_spent = [](const auto& stream) {
      return !stream->is_lasting && !stream->IsOpen() &&
             (!stream->fence || stream->fence->HasPassed());
    };
    ledger.streams.erase(std::remove_if(ledger.streams.begin(), ledger.streams.end(), is_spent),
                         ledger.streams.end());
  }
  return *ledger.streams.emplace_back(new KnownStream{ordinal, handle, handle == nullptr});
}

// Records nothing while somebody captures the stream, and once the device has failed.
std::shared_ptr<Fence> FenceNow(const KnownStream& stream,
                                std::shared_ptr<Fence> reused = nullptr) noexcept {
  try {
    DeviceScope device(stream.ordinal);
    int capturing = 0;
    // It fails for the default stream while a stream that synchronises with it is captured.
    if (RequireDriver().cuStreamIsCapturing(stream.handle, &capturing) != kSuccess || capturing) {
      return reused;
    }
    if (!reused) reused = std::make_shared<Fence>(stream.ordinal);
    reused->Record(stream.handle);
    return reused;
  } catch (...) {
    return nullptr;
  }
}

void Enlist(Ledger& ledger, Retired retired) {
  // Some kernels launch on the default stream, whatever stream they were given.
  Lookup(ledger, retired.ordinal, nullptr).last_use = ledger.clock.load();
  for (auto& stream : ledger.streams) {
    if (!stream->IsOpen() && stream->last_use < retired.birth) continue;
    bool is_alive = stream->is_lasting || stream->IsOpen();
    if (auto fence = is_alive ? FenceNow(*stream) : stream->fence) retired.fences.push_back(fence);
  }
  ledger.retired_bytes += retired.bytes;
  ledger.retired.push_back(std::move(retired));
}

// Out of line, which keeps the path of a launch short.
[[gnu::noinline]] KnownStream* BeginWithLookup(int ordinal, void* handle, bool on_main) {
  if (!IsDriverOpen() || ordinal >= DeviceCount()) return nullptr;
  std::lock_guard lock(TheLedger().mutex);
  KnownStream& stream = Lookup(TheLedger(), ordinal, handle);
  if (stream.is_lasting) RecentSlot(ordinal, handle) = &stream;
  stream.CountUse(1, on_main);
  return &stream;
}

void End(KnownStream& stream, bool on_main) {
  // Another thread's use may end in between, with a later time.
  const uint64_t now = TheLedger().clock;
  uint64_t last = stream.last_use;
  while (last < now && !stream.last_use.compare_exchange_weak(last, now)) continue;
  stream.CountUse(-1, on_main);
}

[[gnu::noinline]] void EndWithFence(KnownStream& stream, bool on_main) {
  std::lock_guard lock(TheLedger().mutex);
  if (TheLedger().clock > 0) stream.fence = FenceNow(stream, stream.fence);
  End(stream, on_main);
}

}  // namespace

Fence::Fence(int ordinal) : ordinal_(ordinal) {
  DeviceScope device(ordinal_);
  Check(RequireDriver().cuEventCreate(&event_, kEventWithoutTiming));
}

Fence::~Fence() { RequireDriver().cuEventDestroy_v2(event_); }

void* Fence::Record(void* stream) {
  DeviceScope device(ordinal_);
  Check(RequireDriver().cuEventRecord(event_, stream));
  return event_;
}

bool Fence::HasPassed() const { return RequireDriver().cuEventQuery(event_) != kNotReady; }

void Fence::Wait() const { RequireDriver().cuEventSynchronize(event_); }

[[gnu::hot]] StreamUse::StreamUse(Device device, void* stream, bool on_main) : on_main_(on_main) {
  if (!IsCudaMemory(device)) return;
  known_ = RecentSlot(device.id, stream);
  if (known_ && known_->handle == stream && known_->ordinal == device.id) {
    known_->CountUse(1, on_main);
  } else {
    known_ = BeginWithLookup(device.id, stream, on_main);
  }
}

[[gnu::hot]] StreamUse::~StreamUse() {
  if (!known_) return;
  if (known_->is_lasting) {
    End(*known_, on_main_);
  } else {
    EndWithFence(*known_, on_main_);
  }
}

std::shared_ptr<void> LeaseStream(int ordinal) {
  DeviceScope device(ordinal);
  const Driver& driver = RequireDriver();
  Ledger& ledger = TheLedger();
  std::unique_lock lock(ledger.mutex);
  auto idle = std::find_if(ledger.streams.begin(), ledger.streams.end(), [&](const auto& stream) {
    return stream->is_lasting && stream->handle && !stream->is_leased && !stream->IsOpen() &&
           stream->ordinal == ordinal && driver.cuStreamQuery(stream->handle) == kSuccess;
  });
  void* handle = idle == ledger.streams.end() ? nullptr : (*idle)->handle;
  if (!handle) Check(driver.cuStreamCreate(&handle, kNonBlockingStream));
  KnownStream& leased = Lookup(ledger, ordinal, handle);
  leased.is_lasting = true;
  leased.is_leased = true;
  lock.unlock();
  return {handle, [&ledger, &leased](void*) {
            std::lock_guard lock(ledger.mutex);
            leased.is_leased = false;
          }};
}

uint64_t Now() { return ++TheLedger().clock; }

void Retire(std::shared_ptr<void> resource, uint64_t birth, int ordinal, size_t bytes) noexcept {
  Ledger& ledger = TheLedger();
  {
    std::lock_guard lock(ledger.mutex);
    Retired retired{std::move(resource), birth, ordinal, bytes, {}};
    if (ledger.pauses > 0) return ledger.paused.push_back(std::move(retired));
    Enlist(ledger, std::move(retired));
  }
  Collect();
}

void Collect(size_t bytes) {
  // Dropping a resource can retire another; the loop below will reach that one too.
  static thread_local bool collecting = false;
  if (std::exchange(collecting, true)) return;
  Ledger& ledger = TheLedger();
  for (;;) {
    std::unique_lock lock(ledger.mutex);
    if (ledger.retired.empty()) break;
    if (ledger.retired_bytes < bytes && !ledger.retired.front().HasPassed()) break;
    Retired oldest = std::move(ledger.retired.front());
    ledger.retired.pop_front();
    ledger.retired_bytes -= oldest.bytes;
    lock.unlock();
    for (const auto& fence : oldest.fences) fence->Wait();
  }
  collecting = false;
}

void PauseRetiring() {
  std::lock_guard lock(TheLedger().mutex);
  ++TheLedger().pauses;
}

void ResumeRetiring() {
  Ledger& ledger = TheLedger();
  std::lock_guard lock(ledger.mutex);
  if (--ledger.pauses > 0) return;
  for (Retired& retired : std::exchange(ledger.paused, {})) Enlist(ledger, std::move(retired));
}

void Synchronize(void* stream) {
  Check(RequireDriver().cuStreamSynchronize(stream));
  Collect();
}

}  // namespace ffi_gen::cuda
