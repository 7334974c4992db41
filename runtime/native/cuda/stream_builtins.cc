// What the Stream and Event classes ask of the driver.
#include <optional>

#include "../builtins.h"
#include "driver.h"
#include "retirement.h"
#include "streams.h"

namespace ffi_gen::cuda {
namespace {

// The address behind a stream's lease, or behind an event.
void* AddressOf(const Any& resource) { return Invoke(resource.object, {})->pointer; }

Value CreateStream(const Any* args) {
  const auto kind = args[1].integer ? TrackedStream::kOrdered : TrackedStream::kUnordered;
  return MakeResource(TrackedStream::Lease(OrdinalOf(args[0]), kind));
}

Value GetCurrentStream(const Any* args) { return Pointer(CurrentStream(args[0].device)); }

Value LeasedStream(const Any* args) { return Pointer(AddressOf(args[0])); }

Value StreamDevice(const Any* args) {
  if (DeviceCount() == 0 || args[0].pointer <= kPerThreadStream) {
    const std::string reason =
        DeviceCount() ? "every device has such a default stream" : "there is no CUDA driver to ask";
    throw Failure{kTypeError, "Cannot tell the device of this foreign stream: " + reason +
                                  ". Pass Stream.from(stream, device)."};
  }
  const Driver& driver = RequireDriver();
  void *context, *earlier;
  int ordinal;
  Check(driver.cuStreamGetCtx(args[0].pointer, &context));
  Check(driver.cuCtxGetCurrent(&earlier));
  Check(driver.cuCtxSetCurrent(context));
  int status = driver.cuCtxGetDevice(&ordinal);
  driver.cuCtxSetCurrent(earlier);
  Check(status);
  return ViewOf(Device{kCuda, ordinal});
}

Value IsDone(int status) {
  if (status != kNotReady) Check(status);
  return Boolean(status == kSuccess);
}

Value SynchronizeStream(const Any* args) {
  const int ordinal = OrdinalOf(args[0]);
  DeviceScope device(ordinal);
  Synchronize(ordinal, args[1].pointer);
  Collect();
  return {};
}

// The rest take a device first.
template <BuiltinBody Body>
Value OnDevice(const Any* args) {
  DeviceScope device(OrdinalOf(args[0]));
  RelaxedCapture relaxed;
  return Body(args + 1);
}

// For a body that puts something into the stream, which is its first argument.
template <BuiltinBody Body>
Value InStream(const Any* args) {
  DeviceScope device(OrdinalOf(args[0]));
  // Joins the per-thread streams of this thread and of asynchronous calls.
  std::optional<StreamUse> use;
  if (args[1].pointer == kPerThreadStream) use.emplace(args[0].device.id, args[1].pointer);
  return Body(args + 1);
}

Value QueryStream(const Any* args) {
  return IsDone(RequireDriver().cuStreamQuery(args[0].pointer));
}

Value RecordEvent(const Any* args) {
  const Driver& driver = RequireDriver();
  void* handle;
  Check(driver.cuEventCreate(&handle, args[1].integer ? 0 : kEventWithoutTiming));
  std::shared_ptr<void> event(handle, driver.cuEventDestroy_v2);
  Check(driver.cuEventRecord(handle, args[0].pointer));
  return MakeResource(event);
}

Value WaitForEvent(const Any* args) {
  Check(RequireDriver().cuStreamWaitEvent(args[0].pointer, AddressOf(args[1]), 0));
  return {};
}

Value SynchronizeEvent(const Any* args) {
  Check(RequireDriver().cuEventSynchronize(AddressOf(args[0])));
  return {};
}

Value QueryEvent(const Any* args) {
  return IsDone(RequireDriver().cuEventQuery(AddressOf(args[0])));
}

Value ElapsedTime(const Any* args) {
  float milliseconds;
  Check(RequireDriver().cuEventElapsedTime(&milliseconds, AddressOf(args[0]), AddressOf(args[1])));
  return Real(milliseconds);
}

}  // namespace

void AddStreamBuiltins(Builtins& builtins) {
  builtins.insert({
      {"createStream", {CreateStream, "new Stream(device, ordered: bool): handle"}},
      {"currentStream", {GetCurrentStream, "Stream.current(device): pointer"}},
      {"leasedStream", {LeasedStream, "new Stream(lease: handle): pointer"}},
      {"streamDevice", {StreamDevice, "Stream.from(stream: pointer): device"}},
      {"synchronizeStream", {SynchronizeStream, "Stream.synchronize(device, this: stream): void"}},
      {"queryStream", {OnDevice<QueryStream>, "Stream.isIdle(device, this: stream): bool"}},
      {"recordEvent",
       {InStream<RecordEvent>, "Stream.record(device, this: stream, timing: bool): handle"}},
      {"waitForEvent",
       {InStream<WaitForEvent>, "Stream.waitFor(device, this: stream, event: handle): void"}},
      {"synchronizeEvent",
       {OnDevice<SynchronizeEvent>, "Event.synchronize(device, this: handle): void"}},
      {"queryEvent", {OnDevice<QueryEvent>, "Event.isDone(device, this: handle): bool"}},
      {"elapsedTime",
       {OnDevice<ElapsedTime>,
        "Event.millisecondsSince(device, start: handle, this: handle): float64"}},
  });
}

}  // namespace ffi_gen::cuda
