/* The AVX2 build of color_loops.h.
 *
 * Of three vectors that hold eight pixels, no two have a channel's elements in the same places, so
 * blending gathers them. Pixel i is then at 3 i + channel, modulo 8, and rotating lines the planes
 * up. Their order does not matter, as merging undoes it. */
#include "image/cpu/rows/avx2/vector.h"

/* The places that leave a remainder when divided by 3. */
#define PLACES(remainder) (0x49 << (remainder) % 3 & 0xFF)
#define WEAVE(blend, a, b, c, remainder)                                                           \
    blend(blend(a, b, PLACES((remainder) + 1)), c, PLACES((remainder) + 2))

TDI_ALWAYS_INLINE __m256i rotate(__m256i floats, int places)
{
    return _mm256_permutevar8x32_epi32(
        floats,
        _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(places)));
}

TDI_ALWAYS_INLINE void prefetch_vectors(const void *in)
{
    tdi_prefetch(in, TDI_PREFETCH_BYTES);
    tdi_prefetch(in, TDI_PREFETCH_BYTES + 48);
}

TDI_ALWAYS_INLINE void split_floats(float planes[3][TDI_COLOR_BLOCK], const float *in, int first)
{
    for (int i = 0; i < TDI_COLOR_BLOCK; i += 8, in += 24) {
        prefetch_vectors(in);
        const __m256i a = tdi_load(in);
        const __m256i b = tdi_load(in + 8);
        const __m256i c = tdi_load(in + 16);
        tdi_store(planes[first] + i, WEAVE(_mm256_blend_epi32, a, b, c, 0));
        tdi_store(planes[1] + i, rotate(WEAVE(_mm256_blend_epi32, a, b, c, 1), 1));
        tdi_store(planes[2 - first] + i, rotate(WEAVE(_mm256_blend_epi32, a, b, c, 2), 2));
    }
}

TDI_ALWAYS_INLINE void merge_floats(float *out, float planes[3][TDI_COLOR_BLOCK], int first)
{
    for (int i = 0; i < TDI_COLOR_BLOCK; i += 8, out += 24) {
        const __m256i a = tdi_load(planes[first] + i);
        const __m256i b = rotate(tdi_load(planes[1] + i), 7);
        const __m256i c = rotate(tdi_load(planes[2 - first] + i), 6);
        tdi_store(out, WEAVE(_mm256_blend_epi32, a, b, c, 0));
        tdi_store(out + 8, WEAVE(_mm256_blend_epi32, a, b, c, 1));
        tdi_store(out + 16, WEAVE(_mm256_blend_epi32, a, b, c, 2));
    }
}

/* Each lane has eight pixels of its own. */
TDI_ALWAYS_INLINE void split_words(uint16_t planes[3][TDI_COLOR_BLOCK], const uint16_t *in,
                                   int first)
{
    for (int i = 0; i < TDI_COLOR_BLOCK; i += 16, in += 48) {
        prefetch_vectors(in);
        const __m256i a = tdi_load_lanes(in, in + 24);
        const __m256i b = tdi_load_lanes(in + 8, in + 32);
        const __m256i c = tdi_load_lanes(in + 16, in + 40);
        const __m256i second = WEAVE(_mm256_blend_epi16, a, b, c, 1);
        const __m256i third = WEAVE(_mm256_blend_epi16, a, b, c, 2);
        tdi_store(planes[first] + i, WEAVE(_mm256_blend_epi16, a, b, c, 0));
        tdi_store(planes[1] + i, _mm256_alignr_epi8(second, second, 2));
        tdi_store(planes[2 - first] + i, _mm256_alignr_epi8(third, third, 4));
    }
}

TDI_ALWAYS_INLINE void merge_words(uint16_t *out, uint16_t planes[3][TDI_COLOR_BLOCK], int first)
{
    for (int i = 0; i < TDI_COLOR_BLOCK; i += 16, out += 48) {
        const __m256i second = tdi_load(planes[1] + i);
        const __m256i third = tdi_load(planes[2 - first] + i);
        const __m256i a = tdi_load(planes[first] + i);
        const __m256i b = _mm256_alignr_epi8(second, second, 14);
        const __m256i c = _mm256_alignr_epi8(third, third, 12);
        tdi_store_lanes(out, out + 24, WEAVE(_mm256_blend_epi16, a, b, c, 0));
        tdi_store_lanes(out + 8, out + 32, WEAVE(_mm256_blend_epi16, a, b, c, 1));
        tdi_store_lanes(out + 16, out + 40, WEAVE(_mm256_blend_epi16, a, b, c, 2));
    }
}

#define TDI_ROW(name) tdi_avx2_##name
#include "image/cpu/rows/color_loops.h"
