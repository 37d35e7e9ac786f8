/* What nvcc gives every source and NVRTC does not, and the templates that spell a kernel's type. */
#pragma once

/* NVIDIA's C++ headers define some of the macros below again, in other words. */
#pragma nv_diag_suppress 47

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
/* NVIDIA's headers declare these four in the same way under NVRTC. */
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#ifndef offsetof
#define offsetof(type, member) ((size_t)&((type *)0)->member)
#endif

#include "jit/emulate/prelude/constants.cuh"

#define INFINITY (1.0F / 0.0F)
#define NAN (0.0F / 0.0F)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALF INFINITY
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define FLT_EPSILON 0x1p-23F
#define FLT_MANT_DIG 24
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define DBL_MANT_DIG 53

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::ptrdiff_t, ::size_t;
using ::memcpy, ::memset, ::printf;
using ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;

using ::abs, ::isfinite, ::isinf, ::isnan, ::signbit;
#define TDI_MATH(name) using ::name, ::name##f;
TDI_MATH(acos)
TDI_MATH(acosh)
TDI_MATH(asin)
TDI_MATH(asinh)
TDI_MATH(atan)
TDI_MATH(atan2)
TDI_MATH(atanh)
TDI_MATH(cbrt)
TDI_MATH(ceil)
TDI_MATH(copysign)
TDI_MATH(cos)
TDI_MATH(cosh)
TDI_MATH(erf)
TDI_MATH(erfc)
TDI_MATH(exp)
TDI_MATH(exp2)
TDI_MATH(expm1)
TDI_MATH(fabs)
TDI_MATH(fdim)
TDI_MATH(floor)
TDI_MATH(fma)
TDI_MATH(fmax)
TDI_MATH(fmin)
TDI_MATH(fmod)
TDI_MATH(frexp)
TDI_MATH(hypot)
TDI_MATH(ilogb)
TDI_MATH(ldexp)
TDI_MATH(lgamma)
TDI_MATH(llrint)
TDI_MATH(llround)
TDI_MATH(log)
TDI_MATH(log10)
TDI_MATH(log1p)
TDI_MATH(log2)
TDI_MATH(logb)
TDI_MATH(lrint)
TDI_MATH(lround)
TDI_MATH(modf)
TDI_MATH(nearbyint)
TDI_MATH(nextafter)
TDI_MATH(pow)
TDI_MATH(remainder)
TDI_MATH(remquo)
TDI_MATH(rint)
TDI_MATH(round)
TDI_MATH(scalbn)
TDI_MATH(sin)
TDI_MATH(sinh)
TDI_MATH(sqrt)
TDI_MATH(tan)
TDI_MATH(tanh)
TDI_MATH(tgamma)
TDI_MATH(trunc)
#undef TDI_MATH
} // namespace std

/* raw/signature.c reads the first argument from the symbol, and raw/nvrtc.c the second. */
template <class tdi_function, class tdi_layout>
__global__ void tdi_signature()
{
}

template <unsigned long... tdi_codes>
struct tdi_layouts {};

template <class tdi_function>
struct tdi_layout_of;

template <class... tdi_types>
struct tdi_layout_of<void(tdi_types...)> {
    using tdi_type =
        tdi_layouts<(sizeof(tdi_types) << 32 | alignof(tdi_types) << 1 | __is_enum(tdi_types))...>;
};
