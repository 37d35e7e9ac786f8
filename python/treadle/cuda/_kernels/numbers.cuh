// The element types, and NumPy's conversions between them.
#pragma once

namespace td {

// Only stored: arithmetic on it is done in float.
struct float16 {
    unsigned short bits;
};

// As a parameter, removes a template from overload resolution unless the condition holds.
template <bool condition>
struct only_if {};
template <>
struct only_if<true> {
    using type = int;
};

template <class T>
struct traits {
    static constexpr bool is_integer = false;
    using Wrapping = T;
};

// Signed overflow is undefined, so sums and products of integers are made in an unsigned type.
#define TD_INTEGER(T, Unsigned)                                                                    \
    template <>                                                                                    \
    struct traits<T> {                                                                             \
        static constexpr bool is_integer = true;                                                   \
        using Wrapping = Unsigned;                                                                 \
    };
TD_INTEGER(bool, unsigned)
TD_INTEGER(signed char, unsigned)
TD_INTEGER(unsigned char, unsigned)
TD_INTEGER(short, unsigned)
TD_INTEGER(unsigned short, unsigned)
TD_INTEGER(int, unsigned)
TD_INTEGER(unsigned, unsigned)
TD_INTEGER(long, unsigned long)
TD_INTEGER(unsigned long, unsigned long)
#undef TD_INTEGER

template <class T>
using Wrapping = typename traits<T>::Wrapping;

template <class To, class From>
struct conversion {
    static __device__ To of(From x)
    {
        return To(x);
    }
};

template <class To, class From>
__device__ To convert(From x)
{
    return conversion<To, From>::of(x);
}

template <class To>
__device__ To convert(float16 x)
{
    const unsigned sign = (x.bits & 0x8000u) << 16, magnitude = x.bits & 0x7fffu;
    const unsigned normal = (magnitude << 13) + ((magnitude >= 0x7c00u ? 224u : 112u) << 23);
    const unsigned subnormal = __float_as_uint((int)magnitude * 0x1p-24f);
    return convert<To>(__uint_as_float(sign | (magnitude < 0x400u ? subnormal : normal)));
}

template <>
struct conversion<float16, float> {
    static __device__ float16 of(float x)
    {
        const unsigned bits = __float_as_uint(x), magnitude = bits & 0x7fffffffu;
        const unsigned normal = (magnitude - (112u << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13;
        // Floats near a half are as far apart as the subnormals, so the sum does the rounding.
        const unsigned subnormal = __float_as_uint(fabsf(x) + 0.5f) - __float_as_uint(0.5f);
        const unsigned finite = fabsf(x) < 0x1p-14f ? subnormal : normal;
        const unsigned result = x != x ? 0x7e00u : fabsf(x) >= 0x1p16f ? 0x7c00u : finite;
        return {(unsigned short)((bits >> 16 & 0x8000u) | result)};
    }
};

template <class From>
struct conversion<float16, From> {
    // Rounding to odd on the way keeps two roundings from differing from one.
    static __device__ float16 of(From x)
    {
        const double exact = convert<double>(x);
        const float nearest = (float)exact;
        const unsigned truncated = __float_as_uint(nearest) - (fabs((double)nearest) > fabs(exact));
        return convert<float16>(__uint_as_float(truncated | (nearest != exact)));
    }
};

} // namespace td
