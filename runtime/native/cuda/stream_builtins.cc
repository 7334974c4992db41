// What the Stream and Event classes ask of the driver.
#include "../builtins.h"
#include "driver.h"
#include "stream_use.h"

namespace ffi_gen::cuda {
namespace {

// [lease, handle]
Value CreateStream(const Any* args) {
  std::shared_ptr<void> lease = LeaseStream(args[0].integer);
  return MakeArray({MakeResource(lease), Pointer(lease.get())});
}

Value StreamDevice(const Any* args) {
  const Driver& driver = RequireDriver();
  void *context, *earlier;
  int ordinal;
  Check(driver.cuStreamGetCtx(args[0].pointer, &context));
  Check(driver.cuCtxGetCurrent(&earlier));
  Check(driver.cuCtxSetCurrent(context));
  int status = driver.cuCtxGetDevice(&ordinal);
  driver.cuCtxSetCurrent(earlier);
  Check(status);
  return Integer(ordinal);
}

Value IsDone(int status) {
  if (status != kNotReady) Check(status);
  return Boolean(status == kSuccess);
}

// The rest take a device's ordinal first.
template <Builtin Body>
Value OnDevice(const Any* args) {
  DeviceScope device(args[0].integer);
  return Body(args + 1);
}

Value SynchronizeStream(const Any* args) {
  Synchronize(args[0].pointer);
  return {};
}

Value QueryStream(const Any* args) {
  return IsDone(RequireDriver().cuStreamQuery(args[0].pointer));
}

void* EventOf(const Any& resource) { return Invoke(resource.object, {})->pointer; }

Value RecordEvent(const Any* args) {
  const Driver& driver = RequireDriver();
  void* handle;
  Check(driver.cuEventCreate(&handle, args[1].integer ? 0 : kEventWithoutTiming));
  std::shared_ptr<void> event(handle, driver.cuEventDestroy_v2);
  Check(driver.cuEventRecord(handle, args[0].pointer));
  return MakeResource(event);
}

Value WaitForEvent(const Any* args) {
  Check(RequireDriver().cuStreamWaitEvent(args[0].pointer, EventOf(args[1]), 0));
  return {};
}

Value SynchronizeEvent(const Any* args) {
  Check(RequireDriver().cuEventSynchronize(EventOf(args[0])));
  return {};
}

Value QueryEvent(const Any* args) { return IsDone(RequireDriver().cuEventQuery(EventOf(args[0]))); }

Value ElapsedTime(const Any* args) {
  float milliseconds;
  Check(RequireDriver().cuEventElapsedTime(&milliseconds, EventOf(args[0]), EventOf(args[1])));
  Any result = Tagged(kFloat, 0);
  result.real = milliseconds;
  return result;
}

}  // namespace

void AddStreamBuiltins(Builtins& builtins) {
  builtins.insert({{"createStream", CreateStream},
                   {"streamDevice", StreamDevice},
                   {"synchronizeStream", OnDevice<SynchronizeStream>},
                   {"queryStream", OnDevice<QueryStream>},
                   {"recordEvent", OnDevice<RecordEvent>},
                   {"waitForEvent", OnDevice<WaitForEvent>},
                   {"synchronizeEvent", OnDevice<SynchronizeEvent>},
                   {"queryEvent", OnDevice<QueryEvent>},
                   {"elapsedTime", OnDevice<ElapsedTime>}});
}

}  // namespace ffi_gen::cuda
