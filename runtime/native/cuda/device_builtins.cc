// Listing devices and their memory.
#include "../builtins.h"
#include "driver.h"
#include "memory.h"

namespace ffi_gen::cuda {
namespace {

Value ListDevices(const Any*) {
  constexpr int kMultiprocessorCount = 16, kCapabilityMajor = 75, kCapabilityMinor = 76;
  std::vector<Value> devices;
  for (int ordinal = 0; ordinal < DeviceCount(); ++ordinal) {
    const Driver& driver = RequireDriver();
    auto attribute = [&](int which) {
      int value;
      Check(driver.cuDeviceGetAttribute(&value, which, ordinal));
      return Real(value);
    };
    char name[256];
    size_t memory;
    Check(driver.cuDeviceGetName(name, sizeof name, ordinal));
    Check(driver.cuDeviceTotalMem_v2(&memory, ordinal));
    devices.push_back(MakeRecord({{"device", ViewOf(Device{kCuda, ordinal})},
                                  {"name", MakeString(name)},
                                  {"totalMemory", Real(memory)},
                                  {"computeCapability", MakeArray({attribute(kCapabilityMajor),
                                                                   attribute(kCapabilityMinor)})},
                                  {"multiprocessors", attribute(kMultiprocessorCount)}}));
  }
  return MakeArray(devices);
}

Value DriverVersion(const Any*) {
  int version;
  Check(RequireDriver().cuDriverGetVersion(&version));
  return Integer(version);
}

Value MemoryInfo(const Any* args) {
  MemoryUse use = MeasureMemory(OrdinalOf(args[0]));
  return MakeRecord({{"free", Real(use.free)},
                     {"total", Real(use.total)},
                     {"reserved", Real(use.reserved)},
                     {"used", Real(use.used)}});
}

Value TrimMemory(const Any* args) {
  Trim(OrdinalOf(args[0]));
  return {};
}

}  // namespace

void AddDeviceBuiltins(Builtins& builtins) {
  builtins.insert({
      {"listDevices", {ListDevices, "cuda.devices(): any"}},
      {"driverVersion", {DriverVersion, "cuda.driverVersion(): int32"}},
      {"memoryInfo", {MemoryInfo, "cuda.memoryInfo(device): any"}},
      {"trimMemory", {TrimMemory, "cuda.trimMemory(device): void"}},
  });
}

}  // namespace ffi_gen::cuda
