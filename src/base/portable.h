/* The start of every header that both the C compiler and NVRTC compile. NVRTC has no system
 * headers. Neither compiler may contract a * b + c: code that wants one rounding says fmaf. */
#ifndef TDI_BASE_PORTABLE_H
#define TDI_BASE_PORTABLE_H

#ifdef __CUDACC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#define TDI_INLINE static __device__ __forceinline__
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define TDI_INLINE static inline
#endif

TDI_INLINE int32_t tdi_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

TDI_INLINE int32_t tdi_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

TDI_INLINE int32_t tdi_clamp(int32_t value, int32_t low, int32_t high)
{
    return tdi_min(tdi_max(value, low), high);
}

TDI_INLINE int64_t tdi_ceil_div(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

#endif
