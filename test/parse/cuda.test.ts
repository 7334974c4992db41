import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { isUserFile, planReading } from "../../generator/toolchain/plan.js";
import { NEWEST_CUDA } from "../../scripts/corpus/releases.js";
import { cudaRoot } from "../support/paths.js";
import { C_API, exporting, project, when } from "./project.js";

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
  const rejected = await project({ "a.cu": shared + launcher("a") }).read();
  expect(rejected.diagnostics).toMatchObject([{ severity: "error", code: "unknown-name" }]);
});

const NVCC_DIALECT = `#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_fp16.h>
${C_API}
struct Maps { alignas(8) CUtensorMap map; };
__device__ void Wait(cooperative_groups::cluster_group& cluster);
__host__ __device__ float Both(float x) { return max(x, 1.f) * rsqrtf(x); }
double Host(int n, size_t size, float x) {
  assert(!isnan(x));
  printf("%u", umin(n, 2));
  return min(n, 64) + max(size, size) + min(x, 0.5) + rsqrt(x) + erfinv(0.5);
}
using namespace std;
int WithStd(int n) { return min(n, 2); }
${exporting("run")}`;

test.each([
  ["pinned", cudaRoot],
  ["newest", () => NEWEST_CUDA],
])("what nvcc accepts gives no warning with the %s CUDA", async (_, root) => {
  vi.stubEnv("CUDA_HOME", root());
  const { names, diagnostics, dependencies } = await project({ "a.cu": NVCC_DIALECT }).read();
  expect(diagnostics).toEqual([]);
  expect(names).toEqual(["run"]);
  expect(dependencies).toContain(`${root()}/include/cuda_fp16.h`);
});

test("CUDA's headers are not taken for the user's when they come by another path", async () => {
  const { read, path } = project({ "a.cu": `#include <cuda_fp16.h>\n${C_API}${exporting("a")}` });
  symlinkSync(join(cudaRoot(), "include"), path("include"));
  const [unit] = planReading([path("a.cu")], {
    includeDirectories: [path("include")],
    defines: [],
    flags: [],
  }).units;
  expect(isUserFile(path("include/cuda_fp16.h"), unit!)).toBe(false);
  expect(await read()).toMatchObject({ names: ["a"], diagnostics: [] });
});

test.each([
  ["nvcc", cudaRoot],
  ["no CUDA at all", () => "/no/such"],
])("nvcc's macros, comma lists and variables are followed with %s", async (_, root) => {
  vi.stubEnv("CUDA_HOME", root());
  vi.stubEnv("NVCC_PREPEND_FLAGS", "-DFIRST -gencode arch=compute_80,code=sm_80");
  vi.stubEnv("NVCC_APPEND_FLAGS", "-DLAST --default-stream per-thread");
  const { names, diagnostics } = await project({
    "a.cu": [
      C_API,
      when("defined(__NVCC__) && defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 12", "nvcc"),
      when("defined(__clang__) || defined(__CUDA_ARCH__) || defined(__CUDA__)", "never"),
      when("A && B && FIRST && LAST", "macros"),
      when("CUDA_API_PER_THREAD_DEFAULT_STREAM && __CUDACC_EXTENDED_LAMBDA__", "options"),
      "constexpr int kList[] = {__CUDA_ARCH_LIST__};\n",
      "static_assert(kList[0] == 800 && kList[1] == 900);\n",
    ].join(""),
  }).read({ flags: ["-DA,B", "--extended-lambda", "-gencode=arch=compute_90,code=sm_90"] });
  expect(diagnostics).toEqual([]);
  expect(names).toEqual(["macros", "nvcc", "options"]);
});

test("a class template's constant draws no warning, though CUDA gives it an attribute", async () => {
  const text = "template <class T> struct Bits { static constexpr T low = T(3) << 2; };\n";
  const { diagnostics } = await project({ "a.cu": C_API + text + exporting("f") }).read();
  expect(diagnostics).toEqual([]);
});

test("contracts come from a launcher's instance, without instantiating its kernel", async () => {
  const header = `#pragma once
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>
// An instance of this ends the parse, and so would cost every later contract.
template <int N> struct Endless { static constexpr int value = Endless<N + 1>::value; };
template <int N> __global__ void Kernel(int* out) {
#define RANK N
  *out = Endless<N>::value;
}
template <int N> void Check(tvm::ffi::TensorView x) { TVM_FFI_ICHECK(x.ndim() == RANK); }
template <int N> void Launch(tvm::ffi::TensorView x) {
  Check<N>(x);
  Kernel<N><<<1, 1>>>(nullptr);
}
`;
  const source = (name, rank) =>
    `#include "kernel.h"\nvoid ${name}(tvm::ffi::TensorView x) { Launch<1>(x); }
void Later(tvm::ffi::TensorView x) { Launch<${rank}>(x); }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(${name}, Later);\n`.replaceAll("Later", `Later_${name}`);
  const { read } = project({ "kernel.h": header, "a.cu": source("a", 2), "b.cu": source("b", 3) });
  const { bindings, diagnostics, statistics } = await read();
  expect([diagnostics, statistics.precompiled]).toEqual([[], 2]);
  const ranks = bindings.functions.map(({ signature }) => signature.parameters[0].contract?.ranks);
  expect(ranks).toEqual([[2], [3]]);
});

test("a template that registers draws no warning from the kernels beside it", async () => {
  const text = `#include <tvm/ffi/reflection/registry.h>
template <int N> __global__ void Kernel(int* out) {
#pragma unroll
  for (int i = 0; i < N; ++i) out[i] = i;
}
template <int N> void Register() {
  tvm::ffi::reflection::GlobalDef().def("fill", [] { Kernel<N><<<1, 1>>>(nullptr); });
}
TVM_FFI_STATIC_INIT_BLOCK() { Register<4>(); }
`;
  expect(await project({ "a.cu": text }).read()).toMatchObject({
    names: ["fill"],
    diagnostics: [],
  });
});
