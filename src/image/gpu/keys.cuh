// Pixels as the keys of pixel/rank.h, and their comparison. METHOD is a TDI_RANK_ value.
#pragma once

#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

using inner_type = inner_pixel::type;
using held_value = element<inner_type>::held;
constexpr int key_bytes = inner_pixel::item_bytes;

// A key of 32 bits, or two shorter ones in its halves.
using tdi_pack = uint32_t;

INLINE tdi_pack tdi_lesser(tdi_pack a, tdi_pack b, int size = key_bytes)
{
    return size == 1 ? __vminu2(a, b) : size == 2 ? __vmins2(a, b) : min((int)a, (int)b);
}

INLINE tdi_pack tdi_greater(tdi_pack a, tdi_pack b, int size = key_bytes)
{
    return size == 1 ? __vmaxu2(a, b) : size == 2 ? __vmaxs2(a, b) : max((int)a, (int)b);
}

INLINE tdi_pack extreme(tdi_pack a, tdi_pack b)
{
    return METHOD == TDI_RANK_GREATEST ? tdi_greater(a, b) : tdi_lesser(a, b);
}

// What loses to any key in `extreme`.
constexpr tdi_pack greatest_pack = key_bytes == 1 ? ~0U : key_bytes == 2 ? 0x7fff7fff : 0x7fffffff;
constexpr tdi_pack no_extreme = METHOD == TDI_RANK_GREATEST ? ~greatest_pack : greatest_pack;

// From the bits of a value to its key, or back. Short signed keys keep their sign.
INLINE int32_t swap_key(int32_t bits)
{
    return is_same<inner_type, uint16_t>  ? tdi_unsigned_key(bits)
           : is_same<inner_type, float16> ? tdi_half_key(bits)
           : is_same<inner_type, float>   ? tdi_float_key(bits)
                                          : bits;
}

INLINE int32_t key_of(held_value value)
{
    int32_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return swap_key(bits);
}

INLINE held_value value_of(int32_t key)
{
    const int32_t swapped = swap_key(key);
    const int32_t bits = is_same<inner_type, uint16_t> ? swapped & 0xffff : swapped;
    held_value value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// A pixel's keys in as few packs as hold them.
struct packed_pixel {
    static constexpr int count = key_bytes == 4 ? channels : (channels + 1) / 2;
    tdi_pack packs[count];

    static INLINE packed_pixel of(const inner_pixel &values)
    {
        packed_pixel result;
#pragma unroll
        for (int k = 0; k < count; k++) {
            result.packs[k] = key_of(values.v[key_bytes == 4 ? k : 2 * k]);
            if (key_bytes < 4 && 2 * k + 1 < channels) {
                result.packs[k] = __byte_perm(
                    result.packs[k], key_of(values.v[min(2 * k + 1, channels - 1)]), 0x5410);
            }
        }
        return result;
    }

    static INLINE packed_pixel empty()
    {
        packed_pixel result;
#pragma unroll
        for (int k = 0; k < count; k++) {
            result.packs[k] = no_extreme;
        }
        return result;
    }

    INLINE inner_pixel values() const
    {
        inner_pixel result;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            result.v[c] = value_of(key_bytes == 4 ? (int32_t)packs[min(c, count - 1)]
                                                  : (int16_t)(packs[c / 2] >> 16 * (c % 2)));
        }
        return result;
    }

    INLINE void include(const packed_pixel &other)
    {
#pragma unroll
        for (int k = 0; k < count; k++) {
            packs[k] = extreme(packs[k], other.packs[k]);
        }
    }
};
