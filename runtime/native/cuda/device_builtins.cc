// Listing devices and their memory.
#include "../builtins.h"
#include "driver.h"
#include "memory.h"

namespace ffi_gen::cuda {
namespace {

// For each device: [name, total memory, major, minor, multiprocessors].
Value ListDevices(const Any*) {
  constexpr int kMultiprocessorCount = 16, kCapabilityMajor = 75, kCapabilityMinor = 76;
  std::vector<Value> devices;
  for (int ordinal = 0; ordinal < DeviceCount(); ++ordinal) {
    const Driver& driver = RequireDriver();
    auto attribute = [&](int which) {
      int value;
      Check(driver.cuDeviceGetAttribute(&value, which, ordinal));
      return Integer(value);
    };
    char name[256];
    size_t memory;
    Check(driver.cuDeviceGetName(name, sizeof name, ordinal));
    Check(driver.cuDeviceTotalMem_v2(&memory, ordinal));
    devices.push_back(MakeArray({MakeString(name), Integer(memory), attribute(kCapabilityMajor),
                                 attribute(kCapabilityMinor), attribute(kMultiprocessorCount)}));
  }
  return MakeArray(devices);
}

Value DriverVersion(const Any*) {
  int version;
  Check(RequireDriver().cuDriverGetVersion(&version));
  return Integer(version);
}

Value MemoryInfo(const Any* args) {
  MemoryUse use = MeasureMemory(args[0].integer);
  return MakeArray(
      {Integer(use.free), Integer(use.total), Integer(use.pool_reserved), Integer(use.pool_used)});
}

Value TrimMemory(const Any* args) {
  Trim(args[0].integer);
  return {};
}

}  // namespace

void AddDeviceBuiltins(Builtins& builtins) {
  builtins.insert({{"listDevices", ListDevices},
                   {"driverVersion", DriverVersion},
                   {"memoryInfo", MemoryInfo},
                   {"trimMemory", TrimMemory}});
}

}  // namespace ffi_gen::cuda
