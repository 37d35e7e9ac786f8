// The arithmetic of Pillow's resampling, on groups of pixels (see antialias.h).
#pragma once

#include "image/gpu/source.cuh"

constexpr bool may_have_alpha = is_bytes && channels == 4;

template <bool IS_BYTES>
struct group_weights {
    using sum = float;
    float weight;

    INLINE void set(const double (&weights)[1])
    {
        weight = (float)weights[0];
    }

    struct partial {
        float total;

        INLINE void add(const group_weights &weights, uint32_t group)
        {
            // Zero times an infinite pixel is not zero.
            total += weights.weight != 0 ? __uint_as_float(group) * weights.weight : 0.0F;
        }

        INLINE float joined() const
        {
            return total;
        }
    };
};

// A weight is a signed 16-bit part and a low byte, so that three dot products take four taps.
template <>
struct alignas(16) group_weights<true> {
    using sum = int32_t;
    uint32_t high[2];
    uint32_t low;
    uint32_t padding; // which makes it one load

    INLINE void set(const double (&weights)[4])
    {
        uint32_t fixed[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            fixed[i] = tdi_antialias_fixed(weights[i]);
        }
        *this = {{__byte_perm(fixed[0], fixed[1], 0x6521), __byte_perm(fixed[2], fixed[3], 0x6521)},
                 pack_bytes(fixed[0], fixed[1], fixed[2], fixed[3])};
    }

    struct partial {
        int32_t low;
        int32_t high = 0;

        INLINE void add(const group_weights &weights, uint32_t group)
        {
            high = dot_bytes<false>(weights.high[0], group, high);
            high = dot_bytes<true>(weights.high[1], group, high);
            low = __dp4a(group, weights.low, (uint32_t)low);
        }

        INLINE int32_t joined() const
        {
            return (uint32_t)low + ((uint32_t)high << 8);
        }
    };
};

using weights_type = group_weights<is_bytes>;
using pixel_sums = weights_type::sum[channels];

// Inlined, the sines would be most of the kernel's code and decide its registers.
__device__ __noinline__ double weight_of(const tdi_footprint *footprint, int filter, int tap,
                                         double total)
{
    return tdi_footprint_height(footprint, filter, tap) / total;
}

// Four pixels of four bytes. tdi_premultiply is byte 2 of 257 (colour alpha + 128).
INLINE void premultiply(const uint32_t (&pixels)[4], uint32_t (&groups)[4])
{
    constexpr uint32_t half = 257 * 128;
    uint32_t products[3][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const uint32_t for_even = __byte_perm(pixels[i], 0, 0x4433);
        const uint32_t for_odd = __byte_perm(pixels[i], 0, 0x3344);
        products[0][i] = __dp2a_lo(for_even, pixels[i], half);
        products[1][i] = __dp2a_lo(for_odd, pixels[i], half);
        products[2][i] = __dp2a_hi(for_even, pixels[i], half);
    }
#pragma unroll
    for (int c = 0; c < 3; c++) {
        groups[c] = pack_bytes<2>(products[c][0], products[c][1], products[c][2], products[c][3]);
    }
    groups[3] = pack_bytes<3>(pixels[0], pixels[1], pixels[2], pixels[3]);
}

template <int N, int GROUPS>
INLINE void take_groups(const source &src, const run_request<N> &request, bool premultiplies,
                        uint32_t (&groups)[GROUPS][channels])
{
    if constexpr (N == 1) {
        inner_pixel pixels[1];
        request.take(src, pixels);
#pragma unroll
        for (int c = 0; c < channels; c++) {
            groups[0][c] = __float_as_uint(widen<float>(pixels[0].v[c]));
        }
    } else {
        const auto run = take_bytes(src, request);
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            if constexpr (may_have_alpha) {
                if (premultiplies) {
                    premultiply({run.whole(4 * g), run.whole(4 * g + 1), run.whole(4 * g + 2),
                                 run.whole(4 * g + 3)},
                                groups[g]);
                    continue;
                }
            }
#pragma unroll
            for (int c = 0; c < channels; c++) {
                groups[g][c] = run.plane(c, 4 * g);
            }
        }
    }
}

template <class Pixel>
INLINE void unpremultiply(Pixel &value)
{
    if constexpr (may_have_alpha) {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            value.v[c] = tdi_unpremultiply(value.v[c], value.v[3]);
        }
    }
}

template <class T>
INLINE auto rounded(weights_type::sum sum)
{
    if constexpr (is_same<T, uint8_t>) {
        return tdi_antialias_byte(sum);
    } else if constexpr (element<T>::is_integer) {
        return tdi_antialias_round(sum, element<T>::lowest, element<T>::highest);
    } else {
        return sum;
    }
}

template <class Pixel>
INLINE Pixel finished(const pixel_sums &sums, bool divides)
{
    Pixel result;
#pragma unroll
    for (int c = 0; c < channels; c++) {
        if constexpr (is_same<typename Pixel::type, uint8_t>) {
            result.v[c] = rounded<uint8_t>(sums[c]);
        } else {
            result.v[c] = narrow<typename Pixel::type>(rounded<typename Pixel::type>(sums[c]));
        }
    }
    if (divides) {
        unpremultiply(result);
    }
    return result;
}
