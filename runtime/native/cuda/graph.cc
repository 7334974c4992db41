#include "graph.h"

#include <map>

#include "../builtins.h"
#include "driver.h"
#include "ordering.h"
#include "retirement.h"

namespace ffi_gen::cuda {
namespace {

struct Graph {
  struct Access {
    Value tensor;
    bool writes;
  };

  explicit Graph(int ordinal) : ordinal(ordinal) {}
  ~Graph() {
    if (executable) RequireDriver().cuGraphExecDestroy(executable);
  }

  const int ordinal;
  void* executable = nullptr;
  std::vector<Value> arguments;
  std::vector<std::shared_ptr<void>> allocations;
  // By the tensor's object, so that each is listed once.
  std::map<Object*, Access> accesses;
};

// One stream in capture mode. It is left in its destructor too, as when a worker is ended.
class StreamCapture {
 public:
  // Relaxed, so that other threads, and the pool on its own stream, can go on working.
  explicit StreamCapture(void* stream) : stream_(stream) {
    Check(RequireDriver().cuStreamBeginCapture_v2(stream, kRelaxedCapture));
  }
  StreamCapture(const StreamCapture&) = delete;
  ~StreamCapture() {
    if (is_open_) RequireDriver().cuStreamEndCapture(stream_, &definition_);
    if (definition_) RequireDriver().cuGraphDestroy(definition_);
  }

  // The definition lasts as long as this object.
  void* End() {
    is_open_ = false;
    const int status = RequireDriver().cuStreamEndCapture(stream_, &definition_);
    if (status == kSuccess) return definition_;
    if (status != kCaptureInvalidated) Check(status);
    throw Failure{
        "CudaError",
        "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED: the body did something that a graph cannot "
        "record, such as waiting for the GPU, or launching a kernel on the default stream "
        "instead of the one that TVMFFIEnvGetStream gives."};
  }

 private:
  void* stream_;
  void* definition_ = nullptr;
  bool is_open_ = true;
};

// A Graph.capture in progress.
class Capture {
 public:
  Capture(int ordinal, void* handle) : graph(std::make_shared<Graph>(ordinal)) {
    const TrackedStream* ours = TrackedStream::FindLasting(ordinal, handle);
    if (!ours || ours->kind() == TrackedStream::kOrdered) pause_.emplace(ordinal);
    {
      // No event can be recorded during the capture, so earlier work gets its event now.
      StreamUse use(ordinal, handle);
      std::lock_guard lock(TrackingMutex());
      Check(use.stream().CloseEpoch());
    }
    // A launch on the default stream would run at once and be missing from the graph. CUDA rejects
    // it only while a blocking stream is captured, and a foreign stream may be non-blocking.
    if (!ours) {
      guard_stream_ = TrackedStream::Lease(ordinal, TrackedStream::kOrdered);
      guard_.emplace(guard_stream_.get());
    }
    capture_.emplace(handle);
    ++open_captures;
  }
  ~Capture() { --open_captures; }

  void Instantiate() {
    void* definition = capture_->End();
    if (guard_) guard_->End();
    Check(RequireDriver().cuGraphInstantiateWithFlags(&graph->executable, definition, 0));
  }

  const std::shared_ptr<Graph> graph;

 private:
  std::optional<DefaultStreamPause> pause_;
  std::shared_ptr<void> guard_stream_;
  std::optional<StreamCapture> guard_, capture_;
};

thread_local std::unique_ptr<Capture> this_threads_capture;

Value BeginCapture(const Any* args) {
  if (this_threads_capture) throw Failure{"CudaError", "A graph is being captured already."};
  const int ordinal = OrdinalOf(args[0]);
  DeviceScope device(ordinal);
  this_threads_capture = std::make_unique<Capture>(ordinal, args[1].pointer);
  return {};
}

Value EndCapture(const Any*) {
  const std::unique_ptr<Capture> capture = std::move(this_threads_capture);
  DeviceScope device(capture->graph->ordinal);
  capture->Instantiate();
  auto retire = [graph = capture->graph, birth = Tick()](Graph* self) mutable {
    Retire(std::move(graph), birth, self->ordinal, 0);
  };
  return MakeResource(std::shared_ptr<Graph>(capture->graph.get(), std::move(retire)));
}

Value Replay(const Any* args) {
  const Graph& graph = ResourceOf<Graph>(args[0]);
  DeviceScope device(graph.ordinal);
  StreamWork work;
  work.AddStream(graph.ordinal, args[1].pointer);
  auto access_all = [&] {
    for (const auto& [object, access] : graph.accesses) work.Access(*access.tensor, access.writes);
  };
  access_all();
  Check(RequireDriver().cuGraphLaunch(graph.executable, args[1].pointer));
  if (work.NeedsSecondPass()) access_all();
  if (IsCapturing()) KeepForGraph(args, 1);
  return {};
}

// CUDA drops the reference when the graph, its instances and their launches are all gone.
void KeepForForeignGraph(const std::shared_ptr<void>& memory, void* stream) {
  constexpr unsigned kNoDestructorSync = 1, kMoveReference = 1;
  const Driver& driver = RequireDriver();
  int state;
  void *graph = nullptr, *object;
  Check(driver.cuStreamGetCaptureInfo_v2(stream, &state, nullptr, &graph, nullptr, nullptr));
  if (!graph) return;
  auto drop = [](void* kept) {
    std::unique_ptr<std::shared_ptr<void>> memory(static_cast<std::shared_ptr<void>*>(kept));
    DropLater(std::move(*memory));
  };
  auto kept = std::make_unique<std::shared_ptr<void>>(memory);
  Check(driver.cuUserObjectCreate(&object, kept.get(), drop, 1, kNoDestructorSync));
  kept.release();
  Check(driver.cuGraphRetainUserObject(graph, object, 1, kMoveReference));
}

}  // namespace

bool IsThisThreadCapturing() { return this_threads_capture != nullptr; }

void KeepForGraph(const Any* arguments, int32_t count) {
  std::vector<Value>& kept = this_threads_capture->graph->arguments;
  kept.insert(kept.end(), arguments, arguments + count);
}

void NoteAccessInGraph(const Any& tensor, bool writes) {
  const Value kept = AsTensorObject(tensor);
  auto& accesses = this_threads_capture->graph->accesses;
  accesses.try_emplace(kept->object, Graph::Access{kept, false}).first->second.writes |= writes;
}

void KeepForGraph(const std::shared_ptr<void>& memory, int ordinal, void* stream) {
  if (IsCapturing()) return this_threads_capture->graph->allocations.push_back(memory);
  DeviceScope device(ordinal);
  KeepForForeignGraph(memory, stream);
}

void AddGraphBuiltins(Builtins& builtins) {
  builtins.insert({
      {"beginCapture", {BeginCapture, "Graph.capture(device, stream): void"}},
      {"endCapture", {EndCapture, "Graph.capture(): handle"}},
      {"replay", {Replay, "Graph.replay(this: handle, stream): void"}},
  });
}

}  // namespace ffi_gen::cuda
