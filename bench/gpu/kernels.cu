// The callees of the GPU benchmark, and the same work done from C++.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/reflection/registry.h>

#include <chrono>

using tvm::ffi::Tensor;
using tvm::ffi::TensorView;
using tvm::ffi::Tuple;

namespace {

// Lets each peer prove that its stream arrived.
void* last_stream;

cudaStream_t StreamOf(TensorView tensor) {
  last_stream = TVMFFIEnvGetStream(kDLCUDA, tensor.device().device_id);
  return static_cast<cudaStream_t>(last_stream);
}

void Check(cudaError_t status) {
  TVM_FFI_CHECK(status == cudaSuccess, RuntimeError) << cudaGetErrorName(status);
}

__global__ void AddKernel(const float* a, const float* b, float* sum) {
  sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

void Launch(TensorView a, TensorView b, TensorView sum) {
  AddKernel<<<1, sum.numel(), 0, StreamOf(sum)>>>(static_cast<float*>(a.data_ptr()),
                                                  static_cast<float*>(b.data_ptr()),
                                                  static_cast<float*>(sum.data_ptr()));
  Check(cudaGetLastError());
}

template <typename Body>
double SecondsFor(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double TimeLaunches(TensorView a, TensorView b, TensorView sum, int32_t count) {
  return SecondsFor([&] {
    for (int32_t i = 0; i < count; ++i) Launch(a, b, sum);
  });
}

double TimeCudaMemcpy(TensorView target, TensorView source) {
  return SecondsFor([&] {
    const size_t bytes = source.numel() * source.dtype().bits / 8;
    Check(cudaMemcpy(target.data_ptr(), source.data_ptr(), bytes, cudaMemcpyDefault));
  });
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  tvm::ffi::reflection::GlobalDef()
      .def("bench.launch", Launch)
      .def("bench.tensors", [](TensorView a, TensorView b, TensorView c) { StreamOf(a); })
      .def("bench.nested",
           [](Tuple<Tensor, Tensor, Tensor> all) {
             const Tensor first = all.get<0>();
             StreamOf(first);
           })
      .def("bench.address_of",
           [](tvm::ffi::ObjectRef object) { return reinterpret_cast<int64_t>(object.get()); })
      .def("bench.last_stream", [] { return reinterpret_cast<int64_t>(last_stream); })
      .def("bench.time_launches", TimeLaunches)
      .def("bench.time_cuda_memcpy", TimeCudaMemcpy);
}
