/* The built-in variables, and the others that a kernel's loop sets for each thread. */
#pragma once

#include "jit/emulate/abi.h"
#include "jit/emulate/prelude/libc.cuh"
#include "jit/emulate/prelude/vectors.cuh"

/* Static, so that the compiler knows that no pointer reaches them. */
static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx;
static thread_local dim3 blockDim;
static thread_local dim3 gridDim;
constexpr int warpSize = 32;

namespace __tdi {

/* The alignment keeps the module's thread storage off the addresses at which ASan mistakes the
 * bytes before it for a header. */
alignas(64) static thread_local tdi_run *current_run;
static thread_local bool has_waited;
/* blockIdx.x * blockDim.x + threadIdx.x. Compilers vectorise over a signed counter, but not over
 * that sum, which may wrap. */
static thread_local int global_x;
static thread_local size_t wide_global_x;
/* The thread is known to be below the kernel's bound, so its test of that may be skipped. */
static thread_local bool in_bounds;

struct dynamic_shared {
    template <class T>
    operator T *() const
    {
        return static_cast<T *>(current_run->shared);
    }
};

} // namespace __tdi
