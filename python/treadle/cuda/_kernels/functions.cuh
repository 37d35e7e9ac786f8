// The operations of cumath, curandom, arange and take.
#pragma once

#include "operations.cuh"

namespace td {

TD_UNARY(math_fabs, fabs(a))
TD_UNARY(math_ceil, traits<T>::is_integer ? a : T(ceil(a * 1.0f)))
TD_UNARY(math_floor, traits<T>::is_integer ? a : T(floor(a * 1.0f)))
TD_UNARY(math_exp, exp(a))
TD_UNARY(math_log, log(a))
TD_UNARY(math_log10, log10(a))
TD_UNARY(math_sqrt, sqrt(a))
TD_UNARY(math_sin, sin(a))
TD_UNARY(math_cos, cos(a))
TD_UNARY(math_tan, tan(a))
TD_UNARY(math_asin, asin(a))
TD_UNARY(math_acos, acos(a))
TD_UNARY(math_atan, atan(a))
TD_UNARY(math_sinh, sinh(a))
TD_UNARY(math_cosh, cosh(a))
TD_UNARY(math_tanh, tanh(a))

TD_UNARY(whole_part, ::trunc(a))
TD_UNARY(fractional_part, ::copysign(isinf(a) ? T(0) : a - ::trunc(a), a))

template <class T>
__device__ T significand_of(T a)
{
    int exponent;
    return ::frexp(a, &exponent);
}

template <class T>
__device__ int exponent_of(T a)
{
    int exponent = 0;
    ::frexp(a, &exponent);
    return isfinite(a) ? exponent : 0;
}

// Beyond the clamp every result is zero or infinite already.
template <class T>
__device__ T scale_by_power_of_two(T a, double exponent)
{
    return ::ldexp(a, (int)::fmax(-4096.0, ::fmin(exponent, 4096.0)));
}

template <class T>
__device__ T arange(long long index, T start, T step)
{
    return add(start, multiply(convert<T>(index), step));
}

template <class T>
__device__ T take(const T *values, long long count, long long index)
{
    return values[index < 0 ? index + count : index];
}

// Output number `index` of SplitMix64 (Steele, Lea and Flood, 2014).
inline __device__ unsigned long long random_bits(long long index, unsigned long long seed)
{
    unsigned long long state = seed + (index + 1ULL) * 0x9e3779b97f4a7c15ULL;
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9ULL;
    state = (state ^ state >> 27) * 0x94d049bb133111ebULL;
    return state ^ state >> 31;
}

// Only as many bits as the type holds, since rounding could give 1.
inline __device__ float random_float32(long long index, unsigned long long seed)
{
    return (int)(random_bits(index, seed) >> 40) * 0x1p-24f;
}

inline __device__ double random_float64(long long index, unsigned long long seed)
{
    return (long long)(random_bits(index, seed) >> 11) * 0x1p-53;
}

} // namespace td
