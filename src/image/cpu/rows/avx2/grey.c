#include "image/cpu/rows/avx2/vector.h"

/* The grey levels of eight pixels. `pairs` widens channels 0 and 2 of each, and `greens` channel 1.
 */
TDI_ALWAYS_INLINE __m256i grey_eight(const uint8_t *in, int channels, __m256i pairs, __m256i greens,
                                     __m256i pair_weights)
{
    const __m256i pixels = channels == 4 ? tdi_load(in) : tdi_load_lanes(in, in + 8);
    const __m256i outer = _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, pairs), pair_weights);
    const __m256i inner =
        _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, greens), _mm256_set1_epi32(TDI_GREY_GREEN));
    /* One bit is left for the caller to round, when a vector holds twice as many. */
    return _mm256_srli_epi32(_mm256_add_epi32(outer, inner), TDI_GREY_SHIFT - 1);
}

TDI_ALWAYS_INLINE void grey_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, int channels,
                                  int blue)
{
    /* Of three channels, the high lane is loaded four bytes early so that it ends with its pixels.
     */
    const __m256i starts = channels == 4 ? _mm256_setr_epi32(0, 4, 8, 12, 0, 4, 8, 12)
                                         : _mm256_setr_epi32(0, 3, 6, 9, 4, 7, 10, 13);
    const __m256i twice = _mm256_or_si256(starts, _mm256_slli_epi32(starts, 16));
    const __m256i pairs = _mm256_add_epi32(twice, _mm256_set1_epi32((int32_t)0x80028000U));
    const __m256i greens = _mm256_add_epi32(starts, _mm256_set1_epi32((int32_t)0x80808001U));
    const __m256i pair_weights = _mm256_set1_epi32(blue == 0 ? TDI_GREY_RED << 16 | TDI_GREY_BLUE
                                                             : TDI_GREY_BLUE << 16 | TDI_GREY_RED);
    int64_t x = 0;
    for (; x + 32 <= pixels; x += 32) {
        __m256i words[2];
        for (int half = 0; half < 2; half++) {
            const uint8_t *source = in + (x + 16 * half) * channels;
            tdi_prefetch(source, TDI_PREFETCH_BYTES);
            const __m256i doubled = _mm256_packs_epi32(
                grey_eight(source, channels, pairs, greens, pair_weights),
                grey_eight(source + 8 * channels, channels, pairs, greens, pair_weights));
            words[half] = _mm256_avg_epu16(doubled, _mm256_setzero_si256());
        }
        tdi_store(out + x, tdi_order_bytes(_mm256_packus_epi16(words[0], words[1])));
    }
    tdi_plain_grey_bytes(out + x, in + x * channels, pixels - x, channels, blue);
}

void tdi_avx2_grey_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, int channels, int blue)
{
    if (channels == 3) {
        grey_bytes(out, in, pixels, 3, blue);
    } else {
        grey_bytes(out, in, pixels, 4, blue);
    }
}

/* Two partial sums for each of two pixels from `in`, and of the two that are eight further on.
 * Words are made signed for the multiplication, which takes 32768 from the grey level. */
TDI_ALWAYS_INLINE __m256i weigh_words(const uint16_t *in, int channels, __m256i picks,
                                      __m256i weights)
{
    const __m256i words = _mm256_shuffle_epi8(tdi_load_lanes(in, in + 8 * channels), picks);
    return _mm256_madd_epi16(_mm256_xor_si256(words, _mm256_set1_epi16(INT16_MIN)), weights);
}

void tdi_avx2_grey_words(uint16_t *out, const uint16_t *in, int64_t pixels, int channels, int blue)
{
    const int64_t first = 0x0706050403020100;
    const int64_t second = first + 0x0202020202020202 * channels;
    const __m256i picks = _mm256_setr_epi64x(first, second, first, second);
    const __m256i weights =
        _mm256_set1_epi64x((int64_t)TDI_GREY_BLUE << (16 * blue) | (int64_t)TDI_GREY_GREEN << 16 |
                           (int64_t)TDI_GREY_RED << (16 * (2 - blue)));
    const __m256i half = _mm256_set1_epi32(1 << (TDI_GREY_SHIFT - 1));
    int64_t x = 0;
    /* A lane of three channels reaches into the next pixel. */
    for (; x + 16 < pixels; x += 16) {
        __m256i greys[2];
        for (int i = 0; i < 2; i++) {
            const uint16_t *source = in + (x + 4 * i) * channels;
            tdi_prefetch(in + x * channels, TDI_PREFETCH_BYTES + 64 * i);
            const __m256i sums =
                _mm256_hadd_epi32(weigh_words(source, channels, picks, weights),
                                  weigh_words(source + 2 * channels, channels, picks, weights));
            greys[i] = _mm256_srai_epi32(_mm256_add_epi32(sums, half), TDI_GREY_SHIFT);
        }
        tdi_store(out + x, _mm256_xor_si256(_mm256_packs_epi32(greys[0], greys[1]),
                                            _mm256_set1_epi16(INT16_MIN)));
    }
    tdi_plain_grey_words(out + x, in + x * channels, pixels - x, channels, blue);
}
