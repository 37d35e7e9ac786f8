/* Loads and stores that several AVX2 rows share. A lane is one 16-byte half of a vector. */
#ifndef TDI_IMAGE_CPU_ROWS_AVX2_VECTOR_H
#define TDI_IMAGE_CPU_ROWS_AVX2_VECTOR_H

#include "image/cpu/rows/rows.h"

#include <immintrin.h>

enum {
    TDI_LANE = 16
};

TDI_ALWAYS_INLINE __m128i tdi_load_lane(const void *in)
{
    return _mm_loadu_si128((const __m128i_u *)in);
}

TDI_ALWAYS_INLINE __m256i tdi_load(const void *in)
{
    return _mm256_loadu_si256((const __m256i_u *)in);
}

TDI_ALWAYS_INLINE __m256i tdi_load_lanes(const void *low, const void *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(tdi_load_lane(low)), tdi_load_lane(high),
                                   1);
}

TDI_ALWAYS_INLINE __m256i tdi_load_twice(const void *in)
{
    return _mm256_broadcastsi128_si256(tdi_load_lane(in));
}

TDI_ALWAYS_INLINE void tdi_store(void *out, __m256i vector)
{
    _mm256_storeu_si256((__m256i_u *)out, vector);
}

TDI_ALWAYS_INLINE void tdi_store_lanes(void *low, void *high, __m256i vector)
{
    _mm_storeu_si128((__m128i_u *)low, _mm256_castsi256_si128(vector));
    _mm_storeu_si128((__m128i_u *)high, _mm256_extracti128_si256(vector, 1));
}

/* Stores as much of the vector as the `room` bytes that are left of the row. */
TDI_ALWAYS_INLINE void tdi_store_within(void *out, __m256i vector, int64_t room)
{
    if (__builtin_expect(room >= 32, 1)) {
        tdi_store(out, vector);
    } else if (room > 0) {
        char bytes[32];
        tdi_store(bytes, vector);
        memcpy(out, bytes, (size_t)room);
    }
}

/* Packing works within lanes. This restores the order of bytes packed from four vectors. */
TDI_ALWAYS_INLINE __m256i tdi_order_bytes(__m256i packed)
{
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Saturates 32 integers to bytes. */
TDI_ALWAYS_INLINE __m256i tdi_pack_bytes(const __m256i integers[4])
{
    return tdi_order_bytes(_mm256_packus_epi16(_mm256_packs_epi32(integers[0], integers[1]),
                                               _mm256_packs_epi32(integers[2], integers[3])));
}

#endif
