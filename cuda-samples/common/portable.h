#pragma once

// Marks a function that a kernel and its CPU twin both call.
#ifdef __CUDACC__
#define SAMPLES_PORTABLE __host__ __device__
#else
#define SAMPLES_PORTABLE
#endif
