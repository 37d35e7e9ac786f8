// Instructions that CUDA C has no name for. The second form of each is for the CPU runner.
#pragma once

#include "image/gpu/launch.h"

#define INLINE __device__ __forceinline__

constexpr unsigned all_lanes = 0xffffffffU;

INLINE int lane_index()
{
    return threadIdx.x % TDI_WARP;
}

// The shuffle tells the compiler that the lanes agree, so what follows from it is computed once.
INLINE int warp_index()
{
    return __shfl_sync(all_lanes, threadIdx.x / TDI_WARP, 0);
}

// The same value, in a form that the optimiser cannot take apart. Left alone, it splits a row's
// address into its terms and adds them up again for every pixel.
INLINE char *opaque(char *address)
{
#ifdef __CUDACC_RTC__
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
#endif
    return address;
}

INLINE int opaque(int value)
{
#ifdef __CUDACC_RTC__
    asm("" : "+r"(value));
#endif
    return value;
}

// sum + the two signed halves of `weights` times two unsigned bytes: the low pair, or the high.
template <bool HIGH>
INLINE int32_t dot_bytes(uint32_t weights, uint32_t bytes, int32_t sum)
{
#ifdef __CUDACC_RTC__
    if constexpr (HIGH) {
        asm("dp2a.hi.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(weights), "r"(bytes), "r"(sum));
    } else {
        asm("dp2a.lo.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(weights), "r"(bytes), "r"(sum));
    }
    return sum;
#else
    bytes >>= HIGH ? 16 : 0;
    return sum + (int16_t)weights * (uint8_t)bytes +
           (int16_t)(weights >> 16) * (uint8_t)(bytes >> 8);
#endif
}

// sum + the absolute differences of four pairs of bytes.
INLINE uint32_t add_differences(uint32_t a, uint32_t b, uint32_t sum)
{
#ifdef __CUDACC_RTC__
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    return sum;
#else
    return sum + __vsadu4(a, b);
#endif
}

// Within two units in the last place; what would be subnormal is zero.
INLINE float fast_exp2(float value)
{
#ifdef __CUDACC_RTC__
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value));
    return value;
#else
    return exp2f(value);
#endif
}

// Starts bringing the memory at an address into the L2 cache.
INLINE void prefetch(const void *address)
{
#ifdef __CUDACC_RTC__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}
