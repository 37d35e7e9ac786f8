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

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN ((char)-1 < 0 ? SCHAR_MIN : 0)
#define CHAR_MAX ((char)-1 < 0 ? SCHAR_MAX : UCHAR_MAX)
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##L
#define UINT64_C(number) number##UL

#define INFINITY (1.0F / 0.0F)
#define NAN (0.0F / 0.0F)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALF INFINITY
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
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
