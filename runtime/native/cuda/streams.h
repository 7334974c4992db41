// What the runtime knows about each CUDA stream that it has seen.
//
// A stream's work is divided into epochs. Memory remembers the epoch that last touched it, and an
// epoch gets an event only when something has to wait for it, so work on one stream needs none.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace ffi_gen::cuda {

// Whether any CUDA or pinned memory is tracked. Until then no call needs ordering.
inline std::atomic<bool> is_in_use{false};
inline bool IsInUse() { return is_in_use.load(std::memory_order_relaxed); }

// Guards streams, fences, regions and retired memory. Never held while waiting for the GPU.
std::mutex& TrackingMutex();

// A number larger than all before it: an epoch, or the time of an allocation.
uint64_t Tick();

class TrackedStream;

// The end of one epoch of a stream. Its members need the lock.
class Fence {
 public:
  Fence(TrackedStream& stream, uint64_t epoch) : stream_(stream), epoch_(epoch) {}

  TrackedStream& stream() const { return stream_; }
  // Asks nothing of the driver.
  bool IsKnownPassed() const;
  // Ends the epoch if it is still open, and asks the driver.
  bool HasPassed();
  // Makes a stream's later work wait. False if that stream is being captured, since a graph cannot
  // depend on work outside it: the host must wait instead.
  bool HoldBack(TrackedStream& waiter);
  // Blocks this thread, and gives CUDA's status. Call it without the lock.
  int WaitOnHost();

 private:
  friend class TrackedStream;

  int Close();

  TrackedStream& stream_;
  const uint64_t epoch_;
  // Null until the epoch ends, and afterwards if there is nothing to wait for.
  std::shared_ptr<void> event_;
  uint64_t last_waiter_ = 0;
};

using Fences = std::vector<std::shared_ptr<Fence>>;

class alignas(64) TrackedStream {
 public:
  enum Kind {
    kDefault,
    // Ours, and blocking in CUDA's sense, so it is ordered with kernels that ignore their stream
    // and launch on the default one.
    kOrdered,
    // Ours, non-blocking, and left out of program order.
    kUnordered,
    // Its owner may destroy it between calls, so every call ends by recording an event.
    kForeign,
  };

  // These two need the lock. No stream is ever freed, but a finished foreign one is reused.
  static TrackedStream& Find(int ordinal, void* handle);
  static const std::vector<TrackedStream*>& All();

  // The default stream or one of ours, else null. Call it without the lock.
  static TrackedStream* FindLasting(int ordinal, void* handle);

  // A stream of ours with no work. They are reused and never destroyed, so an event can be recorded
  // in one at any time.
  static std::shared_ptr<void> Lease(int ordinal, Kind kind);

  int ordinal() const { return ordinal_; }
  void* handle() const { return handle_; }
  Kind kind() const { return kind_; }
  uint64_t epoch() const { return epoch_; }

  // Whether a call that may queue work here is running.
  bool IsInCall() const { return calls_ > 0 || main_calls_ > 0; }
  // Whether the open epoch has work.
  bool HasOpenWork() const { return IsInCall() || used_epoch_ > closed_epoch_; }
  bool IsKnownIdle() const { return !HasOpenWork() && passed_epoch_ >= closed_work_epoch_; }
  bool WasUsedSince(uint64_t time) const { return IsInCall() || last_use_ >= time; }
  void NoteUse(uint64_t time);

  // The rest need the lock.
  const std::shared_ptr<Fence>& open_fence() const { return open_fence_; }
  // The fence after all work seen so far, or null if that is known to have run.
  std::shared_ptr<Fence> PendingFence() const;
  // Ends the open epoch, and gives CUDA's status. `is_alive` vouches for a foreign stream.
  int CloseEpoch(bool is_alive = false) noexcept;

 private:
  friend class Fence;
  friend class StreamUse;
  friend void Synchronize(int ordinal, void* handle);

  void Assign(int ordinal, void* handle, Kind kind);
  void CountCall(int change, bool on_main);
  void EndCall(bool on_main);
  int RecordOpenFence(void* handle);
  void MoveToThisThread();
  void* DefaultStreamFollower();

  // Every launch uses the members down to `closed_epoch_`, which fill one cache line.
  void* handle_;
  TrackedStream* default_stream_;
  int ordinal_;
  std::atomic<Kind> kind_;
  std::atomic<int> calls_{0};
  // Only the main thread writes this count, which saves each launch two locked instructions.
  std::atomic<int> main_calls_{0};
  std::atomic<uint64_t> last_use_{0};
  // The epoch that is open, and the last that was used, closed, closed with work, and has run.
  std::atomic<uint64_t> epoch_{0}, used_epoch_{0}, closed_epoch_{0}, closed_work_epoch_{0},
      passed_epoch_{0};
  std::shared_ptr<Fence> open_fence_, closed_fence_;
  uint64_t id_;
  bool is_leased_ = false;

  // For the default stream: see DefaultStreamFollower.
  void* follower_ = nullptr;
  // For the per-thread stream, which is a different one on each thread: who used it last.
  std::thread::id thread_;
};

// Brackets a call that may queue work on a stream. The device must exist.
class StreamUse {
 public:
  StreamUse(int ordinal, void* handle, bool on_main = false);
  StreamUse(const StreamUse&) = delete;
  ~StreamUse();

  TrackedStream& stream() const { return *stream_; }

 private:
  void BeginSlowly(int ordinal, void* handle);
  void EndForeign();

  TrackedStream* stream_;
  bool on_main_;
};

// Notes a call that has no stream of ours, and may use a default stream in ways that we cannot see.
void NoteCallWithoutStream();

// Whether a wait or a copy for the default stream must be in that very stream, which makes it a
// barrier for all blocking streams. If not, an idle blocking stream does as well.
bool NeedsDefaultStream(int ordinal);

// Waits for all work in the stream.
void Synchronize(int ordinal, void* handle);

// CUDA forbids the default stream to all threads while a blocking stream is captured. So for this
// object's lifetime, other threads' calls on that stream wait.
class DefaultStreamPause {
 public:
  explicit DefaultStreamPause(int ordinal);
  DefaultStreamPause(const DefaultStreamPause&) = delete;
  ~DefaultStreamPause();
};

}  // namespace ffi_gen::cuda
