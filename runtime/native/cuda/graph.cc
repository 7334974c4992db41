#include "graph.h"

#include <atomic>

#include "../builtins.h"
#include "driver.h"
#include "stream_use.h"

namespace ffi_gen::cuda {
namespace {

struct Graph {
  int ordinal;
  void* capture_stream;
  void* executable = nullptr;
  std::vector<Value> arguments;
  std::vector<std::shared_ptr<void>> allocations;

  Graph(int ordinal, void* stream) : ordinal(ordinal), capture_stream(stream) {}

  // Null, with the status, when the capture failed.
  std::pair<void*, int> EndCapture() {
    void* definition = nullptr;
    int status =
        RequireDriver().cuStreamEndCapture(std::exchange(capture_stream, nullptr), &definition);
    ResumeRetiring();
    return {definition, status};
  }

  ~Graph() {
    // Still capturing when a worker is ended in the middle of it.
    if (void* definition = capture_stream ? EndCapture().first : nullptr)
      RequireDriver().cuGraphDestroy(definition);
    if (executable) RequireDriver().cuGraphExecDestroy(executable);
  }
};

thread_local std::shared_ptr<Graph> captured;
// Spares calls the thread-local lookup in programs that capture nothing.
std::atomic<bool> has_ever_captured{false};

Value BeginCapture(const Any* args) {
  // Relaxed, so that other threads, and the pool on its own stream, can go on working.
  constexpr int kRelaxed = 2;
  if (captured) throw Failure{"CudaError", "A graph is being captured already."};
  const int ordinal = OrdinalOf(args[0]);
  DeviceScope device(ordinal);
  PauseRetiring();
  int status = RequireDriver().cuStreamBeginCapture_v2(args[1].pointer, kRelaxed);
  if (status != kSuccess) ResumeRetiring();
  Check(status);
  has_ever_captured = true;
  captured = std::make_shared<Graph>(ordinal, args[1].pointer);
  return {};
}

Value EndCapture(const Any*) {
  std::shared_ptr<Graph> graph = std::move(captured);
  DeviceScope device(graph->ordinal);
  const Driver& driver = RequireDriver();
  auto [definition, status] = graph->EndCapture();
  Check(status);
  status = driver.cuGraphInstantiateWithFlags(&graph->executable, definition, 0);
  driver.cuGraphDestroy(definition);
  Check(status);
  return MakeResource(
      std::shared_ptr<Graph>(graph.get(), [graph, birth = Now()](Graph* self) mutable {
        Retire(std::move(graph), birth, self->ordinal, 0);
      }));
}

Value Replay(const Any* args) {
  Graph& graph = ResourceOf<Graph>(args[0]);
  DeviceScope device(graph.ordinal);
  Check(RequireDriver().cuGraphLaunch(graph.executable, args[1].pointer));
  return {};
}

}  // namespace

bool IsCapturing() { return has_ever_captured && captured; }

void KeepForCapture(const Any* arguments, int32_t count) {
  if (IsCapturing())
    captured->arguments.insert(captured->arguments.end(), arguments, arguments + count);
}

void KeepForCapture(const std::shared_ptr<void>& memory) {
  if (captured) captured->allocations.push_back(memory);
}

void AddGraphBuiltins(Builtins& builtins) {
  builtins.insert({
      {"beginCapture", {BeginCapture, "Graph.capture(device, stream): void"}},
      {"endCapture", {EndCapture, "Graph.capture(): handle"}},
      {"replay", {Replay, "Graph.replay(this: handle, stream): void"}},
  });
}

}  // namespace ffi_gen::cuda
