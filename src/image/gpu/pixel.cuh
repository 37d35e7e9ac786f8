// Pixels in registers.
#pragma once

#include "image/gpu/intrinsics.cuh"

struct float16 {
    uint16_t bits;
};

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

template <bool IS_FIRST, class First, class Second>
struct choice_of {
    using type = First;
};
template <class First, class Second>
struct choice_of<false, First, Second> {
    using type = Second;
};
template <bool IS_FIRST, class First, class Second>
using either = typename choice_of<IS_FIRST, First, Second>::type;

// Small integers are held in whole registers, which spares the compiler masking them at each step.
template <class T>
struct element {
    using held = T;
    static constexpr bool is_integer = false;
};

template <class Held, int32_t LOWEST, int32_t HIGHEST>
struct integer_element {
    using held = Held;
    static constexpr bool is_integer = true;
    static constexpr int32_t lowest = LOWEST;
    static constexpr int32_t highest = HIGHEST;
};

template <>
struct element<uint8_t> : integer_element<uint32_t, 0, 255> {};
template <>
struct element<int8_t> : integer_element<int32_t, -128, 127> {};
template <>
struct element<uint16_t> : integer_element<uint32_t, 0, 65535> {};
template <>
struct element<int16_t> : integer_element<int32_t, -32768, 32767> {};
template <>
struct element<int32_t> : integer_element<int32_t, -2147483647 - 1, 2147483647> {};

// Eight bytes that are only copied. A complex64 may be aligned to four.
struct word_pair {
    uint32_t words[2];
};

template <class T, int C>
struct pixel {
    using type = T;
    static constexpr int channels = C;
    static constexpr int item_bytes = sizeof(T);
    static constexpr int bytes = C * item_bytes;
    typename element<T>::held v[C];
};

template <class Number, class Held>
INLINE Number widen(Held value)
{
    if constexpr (is_same<Held, float16>) {
        return tdi_half_to_float(value.bits);
    } else {
        return (Number)value;
    }
}

// The rounding of pixel/scalar.h.
template <class T, class Number>
INLINE typename element<T>::held narrow(Number value)
{
    if constexpr (is_same<T, float16>) {
        return {tdi_float_to_half((float)value)};
    } else if constexpr (!element<T>::is_integer) {
        return (T)value;
    } else if constexpr (is_same<Number, double>) {
        return tdi_round_f64(value, element<T>::lowest, element<T>::highest);
    } else {
        return tdi_clamp(__float2int_rn(value), element<T>::lowest, element<T>::highest);
    }
}

template <class Pixel>
INLINE Pixel narrow_pixel(const float (&values)[Pixel::channels])
{
    Pixel result;
#pragma unroll
    for (int c = 0; c < Pixel::channels; c++) {
        result.v[c] = narrow<typename Pixel::type>(values[c]);
    }
    return result;
}
