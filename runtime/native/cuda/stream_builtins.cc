// What the Stream and Event classes ask of the driver.
#include "../builtins.h"
#include "driver.h"
#include "stream_use.h"

namespace ffi_gen::cuda {
namespace {

// The address behind a stream's lease, or behind an event.
void* AddressOf(const Any& resource) { return Invoke(resource.object, {})->pointer; }

Value CreateStream(const Any* args) { return MakeResource(LeaseStream(OrdinalOf(args[0]))); }

Value LeasedStream(const Any* args) { return Pointer(AddressOf(args[0])); }

Value StreamDevice(const Any* args) {
  // The handles 0, 1 and 2 mean a default stream of whichever device is current.
  constexpr uintptr_t kLastDefault = 2;
  if (DeviceCount() == 0 || reinterpret_cast<uintptr_t>(args[0].pointer) <= kLastDefault) {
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

// The rest take a device first.
template <BuiltinBody Body>
Value OnDevice(const Any* args) {
  DeviceScope device(OrdinalOf(args[0]));
  return Body(args + 1);
}

Value SynchronizeStream(const Any* args) {
  Synchronize(args[0].pointer);
  return {};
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
      {"createStream", {CreateStream, "new Stream(device): handle"}},
      {"leasedStream", {LeasedStream, "new Stream(lease: handle): pointer"}},
      {"streamDevice", {StreamDevice, "Stream.from(stream: pointer): device"}},
      {"synchronizeStream",
       {OnDevice<SynchronizeStream>, "Stream.synchronize(device, this: stream): void"}},
      {"queryStream", {OnDevice<QueryStream>, "Stream.isIdle(device, this: stream): bool"}},
      {"recordEvent",
       {OnDevice<RecordEvent>, "Stream.record(device, this: stream, timing: bool): handle"}},
      {"waitForEvent",
       {OnDevice<WaitForEvent>, "Stream.waitFor(device, this: stream, event: handle): void"}},
      {"synchronizeEvent",
       {OnDevice<SynchronizeEvent>, "Event.synchronize(device, this: handle): void"}},
      {"queryEvent", {OnDevice<QueryEvent>, "Event.isDone(device, this: handle): bool"}},
      {"elapsedTime",
       {OnDevice<ElapsedTime>,
        "Event.millisecondsSince(device, start: handle, this: handle): float64"}},
  });
}

}  // namespace ffi_gen::cuda
