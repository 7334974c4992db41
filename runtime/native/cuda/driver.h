// The CUDA driver API, opened at run time. Work runs on each device's primary context, which is
// the one that kernels built on cudart use.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "../abi.h"

namespace ffi_gen::cuda {

enum Status : int {
  kSuccess = 0,
  kOutOfMemory = 2,
  kInvalidContext = 201,
  kNotReady = 600,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
};

// The handles that mean a default stream of whichever device is current. Null is the legacy one.
inline void* const kLegacyStream = reinterpret_cast<void*>(1);
inline void* const kPerThreadStream = reinterpret_cast<void*>(2);

constexpr int kRelaxedCapture = 2;
constexpr unsigned kBlockingStream = 0;
constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kEventWithoutTiming = 2;

struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  int location_id;
  void* security_attributes;
  unsigned char reserved[64];
};

struct Copy2D {
  struct Side {
    size_t x;
    size_t y;
    int memory_type;
    const void* host;
    const void* address;
    void* array;
    size_t pitch;
  };
  static Side At(const void* address, size_t pitch) {
    constexpr int kUnifiedAddress = 4;
    return {0, 0, kUnifiedAddress, nullptr, address, nullptr, pitch};
  }

  Side source;
  Side target;
  size_t width;
  size_t height;
};

// Contexts, streams, events, pools, graphs and device addresses are all pointers here.
#define FFI_GEN_CUDA_FUNCTIONS(X)                                                                \
  X(cuInit, unsigned)                                                                            \
  X(cuDriverGetVersion, int*)                                                                    \
  X(cuGetErrorName, int, const char**)                                                           \
  X(cuGetErrorString, int, const char**)                                                         \
  X(cuDeviceGetCount, int*)                                                                      \
  X(cuDeviceGetName, char*, int, int)                                                            \
  X(cuDeviceGetAttribute, int*, int, int)                                                        \
  X(cuDeviceTotalMem_v2, size_t*, int)                                                           \
  X(cuDevicePrimaryCtxRetain, void**, int)                                                       \
  X(cuCtxGetCurrent, void**)                                                                     \
  X(cuCtxSetCurrent, void*)                                                                      \
  X(cuCtxGetDevice, int*)                                                                        \
  X(cuMemGetInfo_v2, size_t*, size_t*)                                                           \
  X(cuMemPoolCreate, void**, const PoolProperties*)                                              \
  X(cuMemPoolSetAttribute, void*, int, void*)                                                    \
  X(cuMemPoolGetAttribute, void*, int, void*)                                                    \
  X(cuMemPoolTrimTo, void*, size_t)                                                              \
  X(cuMemAllocFromPoolAsync, void**, size_t, void*, void*)                                       \
  X(cuMemFreeAsync, void*, void*)                                                                \
  X(cuMemAlloc_v2, void**, size_t)                                                               \
  X(cuMemFree_v2, void*)                                                                         \
  X(cuMemHostAlloc, void**, size_t, unsigned)                                                    \
  X(cuMemFreeHost, void*)                                                                        \
  X(cuMemcpyAsync, void*, const void*, size_t, void*)                                            \
  X(cuMemcpyPeerAsync, void*, void*, const void*, void*, size_t, void*)                          \
  X(cuMemcpy2DAsync_v2, const Copy2D*, void*)                                                    \
  X(cuMemsetD8Async, void*, unsigned char, size_t, void*)                                        \
  X(cuPointerGetAttribute, void*, int, const void*)                                              \
  X(cuModuleLoadData, void**, const void*)                                                       \
  X(cuModuleGetFunction, void**, void*, const char*)                                             \
  X(cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    void*, void**, void**)                                                                       \
  X(cuStreamCreate, void**, unsigned)                                                            \
  X(cuStreamQuery, void*)                                                                        \
  X(cuStreamSynchronize, void*)                                                                  \
  X(cuStreamWaitEvent, void*, void*, unsigned)                                                   \
  X(cuStreamGetCtx, void*, void**)                                                               \
  X(cuStreamIsCapturing, void*, int*)                                                            \
  X(cuStreamGetCaptureInfo_v2, void*, int*, uint64_t*, void**, const void**, size_t*)            \
  X(cuThreadExchangeStreamCaptureMode, int*)                                                     \
  X(cuUserObjectCreate, void**, void*, void (*)(void*), unsigned, unsigned)                      \
  X(cuGraphRetainUserObject, void*, void*, unsigned, unsigned)                                   \
  X(cuStreamBeginCapture_v2, void*, int)                                                         \
  X(cuStreamEndCapture, void*, void**)                                                           \
  X(cuGraphInstantiateWithFlags, void**, void*, uint64_t)                                        \
  X(cuGraphLaunch, void*, void*)                                                                 \
  X(cuGraphDestroy, void*)                                                                       \
  X(cuGraphExecDestroy, void*)                                                                   \
  X(cuEventCreate, void**, unsigned)                                                             \
  X(cuEventRecord, void*, void*)                                                                 \
  X(cuEventQuery, void*)                                                                         \
  X(cuEventSynchronize, void*)                                                                   \
  X(cuEventElapsedTime, float*, void*, void*)                                                    \
  X(cuEventDestroy_v2, void*)

struct Driver {
#define FFI_GEN_DECLARE(name, ...) int (*name)(__VA_ARGS__);
  FFI_GEN_CUDA_FUNCTIONS(FFI_GEN_DECLARE)
#undef FFI_GEN_DECLARE
};

// Throws, saying why, when there is no usable driver.
const Driver& RequireDriver();

// 0 when there is no usable driver. The first call opens it.
int DeviceCount();

// 0 until something has opened a working driver.
inline std::atomic<int> open_device_count{0};

inline bool IsDriverOpen() { return open_device_count > 0; }

// Throws an error that carries CUDA's name for the status.
void Check(int status);

// Whether the status means that the device runs nothing more, as after a kernel's bad access.
bool IsFatal(int status);

// Whether the stream's work is being recorded into a graph, by us or by a library. Also true of the
// legacy stream while any blocking stream is captured. The stream's device must be current.
bool IsCaptured(void* stream);

// As IsCaptured, on any device. False for the default stream, which cannot itself be captured.
bool IsCapturedOn(int ordinal, void* stream);

void* PrimaryContext(int ordinal);

// Lets this thread query, wait and allocate without invalidating a library's graph capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { RequireDriver().cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { RequireDriver().cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  int mode_ = kRelaxedCapture;
};

inline bool IsCudaMemory(Device device) {
  return device.type == kCuda || device.type == kCudaManaged;
}

// Whether it is one of the driver's devices. Tensors and streams can name any.
inline bool IsPresent(Device device) {
  return IsCudaMemory(device) && (device.id < open_device_count || device.id < DeviceCount());
}

// The stream that TVMFFIEnvGetStream gives on this thread.
void* CurrentStream(Device device);

// The index of a builtin's device argument, which must be a CUDA device.
int OrdinalOf(const Any& device);

// Makes a device current on this thread, and the earlier one afterwards.
class DeviceScope {
 public:
  static constexpr int kStay = -1;

  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (restores_) Restore();
  }

 private:
  void Switch(int ordinal);
  void Restore();

  void* earlier_ = nullptr;
  bool restores_ = false;
};

}  // namespace ffi_gen::cuda
