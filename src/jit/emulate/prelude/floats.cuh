/* Floating-point intrinsics and conversions. */
#pragma once

#include "jit/emulate/prelude/math.cuh"

inline int __float_as_int(float x)
{
    return __builtin_bit_cast(int, x);
}
inline unsigned __float_as_uint(float x)
{
    return __builtin_bit_cast(unsigned, x);
}
inline float __int_as_float(int x)
{
    return __builtin_bit_cast(float, x);
}
inline float __uint_as_float(unsigned x)
{
    return __builtin_bit_cast(float, x);
}
inline long long __double_as_longlong(double x)
{
    return __builtin_bit_cast(long long, x);
}
inline double __longlong_as_double(long long x)
{
    return __builtin_bit_cast(double, x);
}
inline int __double2hiint(double x)
{
    return __double_as_longlong(x) >> 32;
}
inline int __double2loint(double x)
{
    return __double_as_longlong(x);
}
inline double __hiloint2double(int high, int low)
{
    return __longlong_as_double((uint64_t)high << 32 | (unsigned)low);
}

/* The fast approximations are as accurate here as the functions that they stand for. */
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __tanhf(x) tanhf(x)
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __powf(...) powf(__VA_ARGS__)
#define __sincosf(...) sincosf(__VA_ARGS__)
inline float __fdividef(float x, float y)
{
    return x / y;
}
inline float __saturatef(float x)
{
    return x > 0 ? (x < 1 ? x : 1) : 0;
}

namespace __tdi {

/* Hides where a value came from, so that it cannot be fused into a multiply-add. */
template <class T>
inline T rounded(T value)
{
#ifdef __x86_64__
    __asm__("" : "+x"(value));
#else
    __asm__("" : "+w"(value));
#endif
    return value;
}

/* Saturates a whole number. NaN gives 0 from float to 32 bits, and otherwise the top bit alone. */
template <class To, class From>
inline To to_integer(From whole)
{
    const To top_bit = (To)(1ULL << (8 * sizeof(To) - 1));
    const To low = top_bit < 0 ? top_bit : 0, high = ~low;
    if (whole != whole) {
        return sizeof(From) == 4 && sizeof(To) == 4 ? 0 : top_bit;
    }
    return whole <= (From)low ? low : whole >= (From)high ? high : (To)whole;
}

/* Rounds up (1), down (-1) or toward zero (0). A long double holds every `From` exactly. */
template <class To, class From>
inline To to_real(From value, int direction)
{
    const To nearest = (To)value;
    const bool up = direction > 0 || (direction == 0 && value < 0);
    const long double error = (long double)nearest - (long double)value;
    return (up ? error < 0 : error > 0) ? nextafter(nearest, (To)(up ? INFINITY : -INFINITY))
                                        : nearest;
}

} // namespace __tdi

#define TDI_ARITHMETIC(prefix, T)                                                                  \
    inline T prefix##add_rn(T x, T y)                                                              \
    {                                                                                              \
        return __tdi::rounded(x) + __tdi::rounded(y);                                              \
    }                                                                                              \
    inline T prefix##sub_rn(T x, T y)                                                              \
    {                                                                                              \
        return __tdi::rounded(x) - __tdi::rounded(y);                                              \
    }                                                                                              \
    inline T prefix##mul_rn(T x, T y)                                                              \
    {                                                                                              \
        return __tdi::rounded(x * y);                                                              \
    }                                                                                              \
    inline T prefix##div_rn(T x, T y)                                                              \
    {                                                                                              \
        return x / y;                                                                              \
    }                                                                                              \
    inline T prefix##rcp_rn(T x)                                                                   \
    {                                                                                              \
        return 1 / x;                                                                              \
    }                                                                                              \
    inline T prefix##sqrt_rn(T x)                                                                  \
    {                                                                                              \
        return sqrt(x);                                                                            \
    }
TDI_ARITHMETIC(__f, float)
TDI_ARITHMETIC(__d, double)
#undef TDI_ARITHMETIC
inline float __frsqrt_rn(float x)
{
    return rsqrt((double)x);
}
inline float __fmaf_rn(float x, float y, float z)
{
    return fmaf(x, y, z);
}
inline double __fma_rn(double x, double y, double z)
{
    return fma(x, y, z);
}

#define TDI_TO_INTEGER(name, From, To)                                                             \
    inline To name##_rn(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_integer<To>(rint(x));                                                     \
    }                                                                                              \
    inline To name##_rz(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_integer<To>(trunc(x));                                                    \
    }                                                                                              \
    inline To name##_ru(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_integer<To>(ceil(x));                                                     \
    }                                                                                              \
    inline To name##_rd(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_integer<To>(floor(x));                                                    \
    }
#define TDI_TO_REAL(name, From, To)                                                                \
    inline To name##_rn(From x)                                                                    \
    {                                                                                              \
        return x;                                                                                  \
    }                                                                                              \
    inline To name##_rz(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_real<To>(x, 0);                                                           \
    }                                                                                              \
    inline To name##_ru(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_real<To>(x, 1);                                                           \
    }                                                                                              \
    inline To name##_rd(From x)                                                                    \
    {                                                                                              \
        return __tdi::to_real<To>(x, -1);                                                          \
    }
#define TDI_CONVERSIONS(name, T)                                                                   \
    TDI_TO_INTEGER(__float2##name, float, T)                                                       \
    TDI_TO_INTEGER(__double2##name, double, T)                                                     \
    TDI_TO_REAL(__##name##2float, T, float)                                                        \
    TDI_TO_REAL(__##name##2double, T, double)
TDI_CONVERSIONS(int, int)
TDI_CONVERSIONS(uint, unsigned)
TDI_CONVERSIONS(ll, long long)
TDI_CONVERSIONS(ull, unsigned long long)
TDI_TO_REAL(__double2float, double, float)
#undef TDI_CONVERSIONS
#undef TDI_TO_REAL
#undef TDI_TO_INTEGER
