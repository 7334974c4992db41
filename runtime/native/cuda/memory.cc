#include "memory.h"

#include <algorithm>

#include "../library/exit.h"
#include "driver.h"
#include "free_list.h"
#include "graph.h"
#include "heap.h"
#include "ordering.h"
#include "retirement.h"

namespace ffi_gen::cuda {
namespace {

// A host that runs far ahead of the GPU would otherwise fill it with retired memory.
constexpr size_t kRetiredBudget = size_t{256} << 20;

// The blocks of one heap. A block that a tensor gives back is either recycled, which makes it
// available at once to the one stream that used it, or retired, and ready for all once it is idle.
class Pool {
 public:
  Pool(Device device, std::unique_ptr<Heap> heap, size_t most_ready_bytes)
      : device_(device), heap_(std::move(heap)), most_ready_bytes_(most_ready_bytes) {}

  // `stream` is null if the block must be idle.
  Block Take(size_t bytes, const TrackedStream* stream) {
    if (auto block = stream ? recycled_.Take(bytes, stream) : std::nullopt)
      return std::move(*block);
    const size_t budget = std::max(kRetiredBudget, 2 * bytes);
    if (recycled_.bytes() >= budget) RetireRecycled();
    Collect(budget - std::min(budget, recycled_.bytes()));
    if (auto block = ready_.Take(bytes)) return std::move(*block);
    return TakeFromHeap(bytes);
  }

  void GiveBack(Block block, TrackedStream* stream) {
    if (stream && Recycle(*block.region, block.birth, *stream)) {
      return recycled_.Put(std::move(block), stream);
    }
    RetireBlock(std::move(block));
  }

  void Trim() {
    DeviceScope scope(device_.id);
    RelaxedCapture relaxed;
    RetireRecycled();
    Collect(0);
    FreeReady(0);
    heap_->Trim();
  }

  MemoryUse Measure() {
    DeviceScope scope(device_.id);
    RelaxedCapture relaxed;
    Collect();
    MemoryUse use;
    Check(RequireDriver().cuMemGetInfo_v2(&use.free, &use.total));
    const size_t taken = taken_bytes_;
    use.reserved = heap_->ReservedBytes().value_or(taken);
    use.used = taken - std::min(taken, ready_.bytes() + recycled_.bytes());
    return use;
  }

 private:
  Block TakeFromHeap(size_t bytes) {
    DeviceScope scope(device_.id);
    RelaxedCapture relaxed;
    void* data;
    int status = heap_->Allocate(&data, bytes);
    if (status == kOutOfMemory) {
      Trim();
      status = heap_->Allocate(&data, bytes);
    }
    if (status == kOutOfMemory) throw OutOfMemory(bytes);
    Check(status);
    taken_bytes_ += bytes;
    return {data, bytes, AddRegion(data, bytes, IsHost(device_))};
  }

  Failure OutOfMemory(size_t bytes) {
    const std::string start = "CUDA_ERROR_OUT_OF_MEMORY: cannot ", size = std::to_string(bytes);
    if (IsHost(device_)) return {"MemoryError", start + "pin " + size + " bytes of host memory."};
    const MemoryUse use = Measure();
    return {"MemoryError", start + "allocate " + size +
                               " bytes on cuda:" + std::to_string(device_.id) + ". " +
                               std::to_string(use.free) + " of " + std::to_string(use.total) +
                               " bytes are free, and tensors hold " + std::to_string(use.used) +
                               ". Dispose of those that are no longer needed."};
  }

  void RetireBlock(Block block) {
    const uint64_t birth = block.birth;
    const size_t bytes = block.bytes;
    std::shared_ptr<Block> held(new Block(std::move(block)), [this](Block* idle) {
      MakeReady(std::move(*idle));
      delete idle;
    });
    Retire(std::move(held), birth, device_.id, bytes);
  }

  void RetireRecycled() {
    for (Block& block : recycled_.TakeExcess(0)) RetireBlock(std::move(block));
  }

  void MakeReady(Block block) {
    {
      std::lock_guard lock(TrackingMutex());
      block.region->Reset(nullptr);
    }
    ready_.Put(std::move(block));
    FreeReady(most_ready_bytes_);
  }

  void FreeReady(size_t bytes_to_keep) {
    for (const Block& block : ready_.TakeExcess(bytes_to_keep)) {
      DeviceScope scope(device_.id);
      RemoveRegion(block.data);
      heap_->Free(block.data);
      taken_bytes_ -= block.bytes;
    }
  }

  const Device device_;
  const std::unique_ptr<Heap> heap_;
  const size_t most_ready_bytes_;
  FreeList ready_, recycled_;
  std::atomic<size_t> taken_bytes_{0};
};

// Null if it has never been used and `creates` is false.
Pool* PoolOf(Device device, bool creates = true) {
  // Unpinning waits for every stream of every device, so more pinned memory is kept.
  constexpr size_t kMostReadyBytes = size_t{64} << 20, kMostReadyPinnedBytes = size_t{512} << 20;
  static auto* mutex = new std::mutex;
  static auto* pools = new std::vector<std::atomic<Pool*>>(2 * DeviceCount());
  // Throws if there is no such device.
  if (creates) PrimaryContext(device.id);
  std::atomic<Pool*>& pool = (*pools)[2 * device.id + IsHost(device)];
  if (pool || !creates) return pool;
  DeviceScope scope(device.id);
  RelaxedCapture relaxed;
  std::lock_guard lock(*mutex);
  if (pool) return pool;
  return pool = IsHost(device) ? new Pool(device, Heap::Pinned(), kMostReadyPinnedBytes)
                               : new Pool(device, Heap::OnDevice(device.id), kMostReadyBytes);
}

// A block for as long as tensors hold it.
struct HeldBlock {
  HeldBlock(Pool& pool, Block block, TrackedStream* stream)
      : pool(pool), block(std::move(block)), stream(stream) {}
  ~HeldBlock() {
    if (!IsExiting()) pool.GiveBack(std::move(block), stream);
  }

  Pool& pool;
  Block block;
  // The stream that was current when it was allocated, if blocks can be recycled there.
  TrackedStream* stream;
};

// Once other streams have had work, waiting for the default stream would wait for them too.
bool CanUseRecycled(const TrackedStream& stream) {
  return stream.kind() != TrackedStream::kDefault || stream.HasOpenWork() || stream.IsKnownIdle();
}

}  // namespace

Allocation Allocate(Device device, size_t bytes) {
  if (device.id < 0) throw Failure{"ValueError", "A device index cannot be negative."};
  Pool& pool = *PoolOf(device);
  if (bytes == 0) return {nullptr, {}};
  void* current = tvm.EnvGetStream(kCuda, device.id);
  // The host writes to pinned memory at once, so that must be idle.
  TrackedStream* stream = IsHost(device) ? nullptr : TrackedStream::FindLasting(device.id, current);
  // A graph may be replayed on any stream, so its memory must be idle too.
  const bool is_for_graph = IsCapturing() || IsCapturedOn(device.id, current);
  const bool recycles = stream && !is_for_graph && CanUseRecycled(*stream);
  Block block = pool.Take(bytes, recycles ? stream : nullptr);
  block.birth = Tick();
  // The previous owner's work must be waited for when this owner retires the block.
  if (block.region->recycled_on()) stream->NoteUse(block.birth);
  auto held = std::make_shared<HeldBlock>(pool, std::move(block), stream);
  Allocation allocation{held->block.data, {nullptr, held->block.region.get()}};
  allocation.storage.owner = std::move(held);
  if (is_for_graph) KeepForGraph(allocation.storage.owner, device.id, current);
  return allocation;
}

std::shared_ptr<void> OutlastQueuedWork(std::shared_ptr<void> owner, const TensorCell& tensor) {
  // No kernel can be using an address that the driver does not know.
  if (tensor.device.type == kCpu || RegionsOf(tensor).empty()) return owner;
  void* data = owner.get();
  return {data, [owner = std::move(owner), birth = Tick(), ordinal = tensor.device.id](
                    void*) mutable { Retire(std::move(owner), birth, ordinal, 0); }};
}

void Zero(const Any& tensor) {
  const TensorCell& cell = TensorOf(tensor);
  const int ordinal = cell.device.id;
  Region& region = *TensorObject::Of(tensor)->storage.region;
  DeviceScope device(ordinal);
  const Driver& driver = RequireDriver();
  void* current = tvm.EnvGetStream(kCuda, ordinal);
  // In a graph, each replay has to start from zeros.
  const bool is_captured = IsCapturedOn(ordinal, current);
  const TrackedStream* previous = region.recycled_on();
  if (!is_captured && (!previous || previous->IsKnownIdle())) {
    const std::shared_ptr<void> idle = TrackedStream::Lease(ordinal, TrackedStream::kUnordered);
    RelaxedCapture relaxed;
    Check(driver.cuMemsetD8Async(cell.data, 0, ByteSize(cell), idle.get()));
    return Check(driver.cuStreamSynchronize(idle.get()));
  }
  StreamWork work;
  work.AddStream(ordinal, current);
  work.Access(tensor, /*writes=*/true);
  Check(driver.cuMemsetD8Async(cell.data, 0, ByteSize(cell), current));
  if (is_captured) return;
  // Unordered streams too expect new zeros to be there.
  std::lock_guard lock(TrackingMutex());
  region.Reset(previous->open_fence());
}

MemoryUse MeasureMemory(int ordinal) { return PoolOf({kCuda, ordinal})->Measure(); }

void Trim(int ordinal) {
  PoolOf({kCuda, ordinal})->Trim();
  for (int each = 0; each < DeviceCount(); ++each) {
    if (Pool* pinned = PoolOf({kCudaHost, each}, /*creates=*/false)) pinned->Trim();
  }
}

}  // namespace ffi_gen::cuda
