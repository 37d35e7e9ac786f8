/* Means of 2 x 2 boxes as floats. A lane holds whole boxes: three means of three channels, and
 * otherwise four. */
#include "image/cpu/rows/avx2/vector.h"

TDI_ALWAYS_INLINE __m256 mean_of_two(__m256 first, __m256 second)
{
    const __m256 half = _mm256_set1_ps(0.5F);
    return _mm256_add_ps(_mm256_add_ps(_mm256_setzero_ps(), _mm256_mul_ps(first, half)),
                         _mm256_mul_ps(second, half));
}

TDI_ALWAYS_INLINE __m256 float_means_along(const float *in, int used, int channels)
{
    tdi_prefetch(in, TDI_PREFETCH_BYTES);
    const __m256 early = _mm256_castsi256_ps(tdi_load_lanes(in, in + 2 * used));
    const __m256 late = _mm256_castsi256_ps(tdi_load_lanes(in + used, in + 3 * used));
    switch (channels) {
    case 1:
        return mean_of_two(_mm256_shuffle_ps(early, late, _MM_SHUFFLE(2, 0, 2, 0)),
                           _mm256_shuffle_ps(early, late, _MM_SHUFFLE(3, 1, 3, 1)));
    case 2:
        return mean_of_two(_mm256_shuffle_ps(early, late, _MM_SHUFFLE(1, 0, 1, 0)),
                           _mm256_shuffle_ps(early, late, _MM_SHUFFLE(3, 2, 3, 2)));
    default:
        return mean_of_two(early, late);
    }
}

/* Words are made signed for the multiplication, so each sum lacks 65536. */
TDI_ALWAYS_INLINE __m256i word_sums_along(const uint16_t *in, int used, __m256i pairs)
{
    tdi_prefetch(in, TDI_PREFETCH_BYTES);
    const __m256i words = used == 4 ? tdi_load(in) : tdi_load_lanes(in, in + 2 * used);
    return _mm256_madd_epi16(
        _mm256_xor_si256(_mm256_shuffle_epi8(words, pairs), _mm256_set1_epi16(INT16_MIN)),
        _mm256_set1_epi16(1));
}

/* No step of a mean of words rounds, so they may be added as integers. */
TDI_ALWAYS_INLINE __m256 word_means(const uint16_t *upper, const uint16_t *lower, int used,
                                    __m256i pairs)
{
    const __m256i sums =
        _mm256_add_epi32(word_sums_along(upper, used, pairs), word_sums_along(lower, used, pairs));
    return _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), _mm256_set1_ps(0.25F),
                           _mm256_set1_ps(32768.0F));
}

TDI_ALWAYS_INLINE void halve(float *out, const char *upper, const char *lower, td_dtype dtype,
                             int64_t pixels, int channels)
{
    const int used = channels == 3 ? 3 : 4;
    const int64_t size = dtype == TD_U16 ? sizeof(uint16_t) : sizeof(float);
    uint16_t picks[TDI_LANE / 2];
    for (int i = 0; i < TDI_LANE / 2; i++) {
        const int word = (i / (2 * channels) * 2 + i % 2) * channels + i / 2 % channels;
        picks[i] = (uint16_t)(0x0100 + word * 0x0202);
    }
    const __m256i pairs = tdi_load_twice(picks);
    int64_t i = 0;
    for (; i + used + 4 <= pixels * channels; i += 2 * used) {
        const void *above = upper + 2 * i * size;
        const void *below = lower + 2 * i * size;
        const __m256i means = _mm256_castps_si256(
            dtype == TD_U16 ? word_means(above, below, used, pairs)
                            : mean_of_two(float_means_along(above, used, channels),
                                          float_means_along(below, used, channels)));
        if (used == 4) {
            tdi_store(out + i, means);
        } else {
            tdi_store_lanes(out + i, out + i + used, means);
        }
    }
    tdi_plain_halve_floats(out + i, upper + 2 * i * size, lower + 2 * i * size, dtype,
                           pixels - i / channels, channels);
}

void tdi_avx2_halve_floats(float *out, const void *upper, const void *lower, td_dtype dtype,
                           int64_t pixels, int channels)
{
    if (dtype == TD_U16) {
        TDI_WITH_CONSTANT_1_TO_4(channels, halve, out, upper, lower, TD_U16, pixels);
    } else {
        TDI_WITH_CONSTANT_1_TO_4(channels, halve, out, upper, lower, TD_F32, pixels);
    }
}
