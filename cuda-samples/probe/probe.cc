// Shows which stream a kernel would launch on. It touches no memory, so it serves every device.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/reflection/registry.h>

namespace samples {

/**
 * Asks for a device's stream, as a kernel does.
 * @param device The device to ask about.
 * @param value Any value. The tensors in it take part in the choice of the stream.
 * @return The stream's handle; 0 is the default stream.
 */
void* StreamOn(DLDevice device, [[maybe_unused]] tvm::ffi::AnyView value) {
  return TVMFFIEnvGetStream(device.device_type, device.device_id);
}

/**
 * Asks for the stream of a tensor's device.
 * @param tensor A tensor on any device.
 * @return The stream's handle; 0 is the default stream.
 */
void* StreamOf(tvm::ffi::TensorView tensor) {
  return TVMFFIEnvGetStream(tensor.device().device_type, tensor.device().device_id);
}

/**
 * Takes its stream as a parameter, as many kernels do.
 * @param cuda_stream A stream, or its handle.
 * @return The handle that arrived.
 */
void* StreamGiven(void* cuda_stream) { return cuda_stream; }

TVM_FFI_STATIC_INIT_BLOCK() {
  tvm::ffi::reflection::GlobalDef()
      .def("probe.stream_on", StreamOn)
      .def("probe.stream_of", StreamOf)
      .def("probe.stream_given", StreamGiven);
}

}  // namespace samples
