import { afterEach, expect, test, vi } from "vitest";
import { project } from "./project.js";

afterEach(() => vi.unstubAllEnvs());

const launcher = (name) => `#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>
template <typename T> __global__ void __launch_bounds__(256) scale_${name}(T* x, T by) {
  __shared__ float4 tile[4];
  x[blockIdx.x * blockDim.x + threadIdx.x] *= by;
  __syncthreads();
}
void ${name}(tvm::ffi::TensorView x, float by, void* stream) {
  scale_${name}<<<dim3(1, 2), 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<float*>(x.data_ptr()), by);
  if (cudaGetLastError() != cudaSuccess) throw 1;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(${name}, ${name});
`;

test("plain kernels give the same bindings with CUDA's headers and without", async () => {
  const { read } = project({ "a.cu": launcher("a"), "b.cu": launcher("b") });
  const real = await read();
  expect(real).toMatchObject({
    names: ["a", "b"],
    diagnostics: [],
    statistics: { precompiled: 2 },
  });
  vi.stubEnv("CUDA_HOME", "/no/such");
  const absent = await read();
  expect(absent).toMatchObject({ diagnostics: [], statistics: { parsed: 2, precompiled: 2 } });
  expect(absent.bindings).toEqual(real.bindings);
});

test("a source that needs CUDA's headers says how to get them", async () => {
  vi.stubEnv("CUDA_HOME", "/no/such");
  const { diagnostics } = await project({ "a.cu": "#include <cuda_fp16.h>\n" }).read();
  expect(diagnostics).toMatchObject([
    {
      severity: "error",
      remedy: expect.stringContaining("CUDA_HOME"),
      notes: [{ message: expect.stringContaining("/no/such") }],
    },
  ]);
});

test("what only nvcc accepts in device code is no error, unless the host can call it", async () => {
  const deviceCode = `__device__ alignas(16) float sums[4];
template <typename T> __device__ void copy(T* to, auto index) {}
`;
  const accepted = await project({ "a.cu": deviceCode + launcher("a") }).read();
  expect(accepted).toMatchObject({ names: ["a"], diagnostics: [{ severity: "warning" }] });
  const shared = "__host__ __device__ int twice(Missing x) { return 2; }\n";
  const refused = await project({ "a.cu": shared + launcher("a") }).read();
  expect(refused.diagnostics).toMatchObject([{ severity: "error", code: "unknown-name" }]);
});
