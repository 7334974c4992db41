// Chooses between a kernel and its CPU twin. Each sample describes its work in a plain struct,
// and overloads RunOnCpu and RunOnCuda for it.
#pragma once

#include <tvm/ffi/error.h>
#include <tvm/ffi/extra/c_env_api.h>

namespace samples {

template <typename Work>
void Run(DLDevice device, const Work& work) {
  if (device.device_type == kDLCPU) return RunOnCpu(work);
#ifdef SAMPLES_WITH_CUDA
  // The caller has made the device current, and has set the stream that it wants for it.
  const char* error = RunOnCuda(work, TVMFFIEnvGetStream(device.device_type, device.device_id));
  TVM_FFI_CHECK(error == nullptr, RuntimeError) << "the launch failed with " << error;
#else
  TVM_FFI_THROW(RuntimeError) << "this library was built without its CUDA kernels";
#endif
}

}  // namespace samples
