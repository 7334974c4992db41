#include "driver.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "../names.h"
#include "../os/symbols.h"
#include "../tvm_ffi.h"

namespace ffi_gen::cuda {
namespace {

struct Installation {
  Driver driver{};
  // Empty when the driver works.
  std::string error;
  std::vector<std::atomic<void*>> primary_contexts;
};

// What every launch needs, in one cache line.
struct alignas(64) {
  int (*get_current)(void**);
  std::atomic<void*>* contexts;
} launch_path;

std::string Explain(const Driver& driver, int status) {
  const char* name = nullptr;
  const char* description = nullptr;
  driver.cuGetErrorName(status, &name);
  driver.cuGetErrorString(status, &description);
  if (!name || !description) return "CUDA error " + std::to_string(status);
  return std::string(name) + ": " + description;
}

std::string Load(Installation& installation) {
  void* library = os::OpenLibrary("libcuda.so.1");
  if (!library) return "no CUDA driver is installed (" + os::LastLoadError() + ")";
  Driver& driver = installation.driver;
#define FFI_GEN_BIND(name, ...)                                                          \
  driver.name = reinterpret_cast<decltype(driver.name)>(os::FindSymbol(library, #name)); \
  if (!driver.name)                                                                      \
    return "the CUDA driver lacks " #name "; ffi-gen needs one for CUDA 11.4 or newer";
  FFI_GEN_CUDA_FUNCTIONS(FFI_GEN_BIND)
#undef FFI_GEN_BIND
  int count = 0;
  int status = driver.cuInit(0);
  if (status == kSuccess) status = driver.cuDeviceGetCount(&count);
  if (status != kSuccess) return "the CUDA driver cannot start (" + Explain(driver, status) + ")";
  installation.primary_contexts = std::vector<std::atomic<void*>>(count);
  launch_path = {driver.cuCtxGetCurrent, installation.primary_contexts.data()};
  open_device_count = count;
  return "";
}

Installation& Installed() {
  static Installation* installation = [] {
    auto* loaded = new Installation;
    loaded->error = Load(*loaded);
    return loaded;
  }();
  return *installation;
}

}  // namespace

void* PrimaryContext(int ordinal) {
  const Driver& driver = RequireDriver();
  if (ordinal < 0 || ordinal >= DeviceCount()) {
    throw Failure{"CudaError",
                  "CUDA_ERROR_INVALID_DEVICE: there is no cuda:" + std::to_string(ordinal) +
                      "; this machine has " + std::to_string(DeviceCount()) + " CUDA device(s)."};
  }
  std::atomic<void*>& slot = Installed().primary_contexts[ordinal];
  void* context = slot;
  if (!context) {
    Check(driver.cuDevicePrimaryCtxRetain(&context, ordinal));
    slot = context;
  }
  return context;
}

const Driver& RequireDriver() {
  const Installation& installation = Installed();
  if (!installation.error.empty()) {
    throw Failure{"CudaError", "This needs an NVIDIA GPU, but " + installation.error + "."};
  }
  return installation.driver;
}

[[gnu::noinline]] int DeviceCount() { return Installed().primary_contexts.size(); }

void Check(int status) {
  if (status != kSuccess) throw Failure{"CudaError", Explain(RequireDriver(), status)};
}

bool IsFatal(int status) {
  // The driver has shut down or lost its context, or a kernel has left a sticky error.
  constexpr int kFatal[] = {4,   214, 220, 226, 700, 702, 709, 710,
                            714, 715, 716, 717, 718, 719, 721};
  return std::count(std::begin(kFatal), std::end(kFatal), status) > 0;
}

bool IsCaptured(void* stream) {
  constexpr int kCaptureImplicit = 906;
  int state = 0;
  const int status = RequireDriver().cuStreamIsCapturing(stream, &state);
  return status == kCaptureImplicit || (status == kSuccess && state != 0);
}

bool IsCapturedOn(int ordinal, void* stream) {
  if (!stream || stream == kLegacyStream) return false;
  DeviceScope device(ordinal);
  return IsCaptured(stream);
}

void* CurrentStream(Device device) {
  void* stream = tvm.EnvGetStream(device.type, device.id);
  // Managed memory belongs to the CUDA device of the same index.
  return stream || device.type != kCudaManaged ? stream : tvm.EnvGetStream(kCuda, device.id);
}

int OrdinalOf(const Any& argument) {
  if (argument.device.type == kCuda) return argument.device.id;
  throw Failure{kTypeError, "This needs a CUDA device, got " + NameOf(argument.device) + "."};
}

[[gnu::hot]] DeviceScope::DeviceScope(int ordinal) {
  if (ordinal == kStay) return;
  if (ordinal >= 0 && ordinal < open_device_count) {
    launch_path.get_current(&earlier_);
    if (earlier_ && earlier_ == launch_path.contexts[ordinal]) return;
  }
  Switch(ordinal);
}

[[gnu::noinline]] void DeviceScope::Switch(int ordinal) {
  void* wanted = PrimaryContext(ordinal);
  const Driver& driver = RequireDriver();
  driver.cuCtxGetCurrent(&earlier_);
  if (earlier_ == wanted) return;
  Check(driver.cuCtxSetCurrent(wanted));
  // To cudart, no context means device 0, so that one can stay and later calls need no switch.
  restores_ = earlier_ || ordinal != 0;
}

[[gnu::noinline]] void DeviceScope::Restore() { RequireDriver().cuCtxSetCurrent(earlier_); }

}  // namespace ffi_gen::cuda
