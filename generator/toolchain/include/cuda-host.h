// What nvcc offers to host code without an #include, and clang offers only to device code.
#ifndef FFI_GEN_CUDA_HOST_H_
#define FFI_GEN_CUDA_HOST_H_

#pragma clang system_header

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include <new>

#define FFI_GEN_MIN_MAX(Result, A, B) \
  Result min(A, B);                   \
  Result max(A, B)
#define FFI_GEN_MIN_MAX_OF(Narrow, Wide)   \
  FFI_GEN_MIN_MAX(Narrow, Narrow, Narrow); \
  FFI_GEN_MIN_MAX(Wide, Wide, Wide);       \
  FFI_GEN_MIN_MAX(Wide, Narrow, Wide);     \
  FFI_GEN_MIN_MAX(Wide, Wide, Narrow)
FFI_GEN_MIN_MAX_OF(int, unsigned);
FFI_GEN_MIN_MAX_OF(long, unsigned long);
FFI_GEN_MIN_MAX_OF(long long, unsigned long long);
FFI_GEN_MIN_MAX_OF(float, double);
#undef FFI_GEN_MIN_MAX_OF
#undef FFI_GEN_MIN_MAX
unsigned umin(unsigned, unsigned);
unsigned umax(unsigned, unsigned);
long long llmin(long long, long long);
long long llmax(long long, long long);
unsigned long long ullmin(unsigned long long, unsigned long long);
unsigned long long ullmax(unsigned long long, unsigned long long);

// Templates, so that they give way where a newer C library declares the same function.
#define FFI_GEN_MATH(name) \
  template <int = 0>       \
  double name(double);     \
  template <int = 0>       \
  float name(float);       \
  template <int = 0>       \
  float name##f(float)
FFI_GEN_MATH(rsqrt);
FFI_GEN_MATH(rcbrt);
FFI_GEN_MATH(sinpi);
FFI_GEN_MATH(cospi);
FFI_GEN_MATH(erfinv);
FFI_GEN_MATH(erfcinv);
FFI_GEN_MATH(erfcx);
FFI_GEN_MATH(normcdf);
FFI_GEN_MATH(normcdfinv);
#undef FFI_GEN_MATH
template <int = 0>
void sincospi(double, double*, double*);
template <int = 0>
void sincospi(float, float*, float*);
template <int = 0>
void sincospif(float, float*, float*);

#endif  // FFI_GEN_CUDA_HOST_H_
