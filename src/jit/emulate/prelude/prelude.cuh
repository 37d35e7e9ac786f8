/* What the host C++ compiler reads before a CUDA C source. It includes no system header. */
#pragma once

#define __CUDACC__ 1
#define __CUDA_ARCH__ 750
#define __TREADLE_CPU__ 1

/* These survive preprocessing, for the translator to find. */
#define __global__ __global__
#define __device__ __device__
#define __constant__ __constant__
#define __managed__ __managed__
#define __shared__ __shared__
#define __forceinline__ __forceinline__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)

#define __host__
#define __noinline__
#define __grid_constant__
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)

#include "jit/emulate/abi.h"
#include "jit/emulate/prelude/atomics.cuh"
#include "jit/emulate/prelude/entry.cuh"
#include "jit/emulate/prelude/floats.cuh"
#include "jit/emulate/prelude/integers.cuh"
#include "jit/emulate/prelude/libc.cuh"
#include "jit/emulate/prelude/math.cuh"
#include "jit/emulate/prelude/sync.cuh"

#ifdef __clang__
enum {
    __tdi_compiler_is_clang
};
#endif
