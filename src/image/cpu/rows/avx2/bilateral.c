/* Weights are computed, as that is faster than gathering them from a table. */
#include "image/cpu/rows/avx2/vector.h"
#include "image/cpu/rows/exp2.h"

/* A weight is one long chain of dependent operations. Two loops over a batch of taps, with half of
 * the chain each, let the processor overlap more of them. */
enum {
    BATCH = 64
};

TDI_ALWAYS_INLINE __m256 exp2_of(__m256 power, bool coarse)
{
    const float *terms = coarse ? tdi_exp2_coarse : tdi_exp2_fine;
    const __m256 rounder = _mm256_set1_ps(TDI_EXP2_ROUNDER);
    const __m256 raised = _mm256_max_ps(power, _mm256_set1_ps(TDI_EXP2_LOWEST(coarse)));
    const __m256 whole = _mm256_add_ps(raised, rounder);
    const __m256 fraction = _mm256_sub_ps(raised, _mm256_sub_ps(whole, rounder));
    __m256 value = _mm256_set1_ps(terms[0]);
    for (int i = 1; i < (coarse ? TDI_EXP2_COARSE_TERMS : TDI_EXP2_FINE_TERMS); i++) {
        value = _mm256_fmadd_ps(value, fraction, _mm256_set1_ps(terms[i]));
    }
    const __m256i exponent = _mm256_slli_epi32(_mm256_castps_si256(whole), 23);
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(value), exponent));
}

TDI_ALWAYS_INLINE __m256 power_of(const tdi_disc *disc, int tap, const __m256 *middle, int64_t x,
                                  int channels)
{
    __m256 distance = _mm256_setzero_ps();
    for (int c = 0; c < channels; c++) {
        const __m256 value = _mm256_loadu_ps(disc->taps[tap] + c * disc->plane + x);
        const __m256 step = _mm256_sub_ps(middle[c], value);
        /* A lone channel's sign is lost in the square. */
        const __m256 size = channels == 1 ? step : _mm256_andnot_ps(_mm256_set1_ps(-0.0F), step);
        distance = c == 0 ? size : _mm256_add_ps(distance, size);
    }
    distance = _mm256_mul_ps(distance, _mm256_set1_ps(disc->color_scale));
    return _mm256_fnmadd_ps(distance, distance, _mm256_set1_ps(disc->falloffs[tap]));
}

TDI_ALWAYS_INLINE void filter_eight(const tdi_disc *disc, float *out, int64_t x, bool coarse,
                                    int channels)
{
    __m256 middle[TDI_MAX_CHANNELS];
    __m256 guide[TDI_MAX_CHANNELS];
    __m256 sums[TDI_MAX_CHANNELS];
    __m256 total = _mm256_setzero_ps();
    for (int c = 0; c < channels; c++) {
        const float *centre = disc->taps[disc->tap_count / 2] + c * disc->plane + x;
        middle[c] = _mm256_loadu_ps(centre);
        guide[c] = _mm256_loadu_ps(centre + disc->guide);
        sums[c] = _mm256_setzero_ps();
    }
    for (int first = 0; first < disc->tap_count; first += BATCH) {
        const int count = tdi_min(disc->tap_count - first, BATCH);
        __m256 powers[BATCH];
        for (int k = 0; k < count; k++) {
            powers[k] = power_of(disc, first + k, guide, x + disc->guide, channels);
        }
        for (int k = 0; k < count; k++) {
            const __m256 weight = exp2_of(powers[k], coarse);
            total = _mm256_add_ps(total, weight);
            for (int c = 0; c < channels; c++) {
                const __m256 value = _mm256_loadu_ps(disc->taps[first + k] + c * disc->plane + x);
                sums[c] = _mm256_fmadd_ps(coarse ? value : _mm256_sub_ps(value, middle[c]), weight,
                                          sums[c]);
            }
        }
    }
    for (int c = 0; c < channels; c++) {
        const __m256 mean = _mm256_div_ps(sums[c], total);
        _mm256_storeu_ps(out + c * disc->plane + x, coarse ? mean : _mm256_add_ps(middle[c], mean));
    }
}

TDI_ALWAYS_INLINE void filter(tdi_disc disc, float *out, int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x += 8) {
        if (disc.coarse) {
            filter_eight(&disc, out, x, true, channels);
        } else {
            filter_eight(&disc, out, x, false, channels);
        }
    }
}

void tdi_avx2_bilateral(const tdi_disc *disc, float *out, int64_t pixels)
{
    TDI_WITH_CONSTANT_1_TO_4(disc->channels, filter, *disc, out, pixels);
}
